// The suites are unpacked outside the repository, and run from working copies beside them.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';

export const SUITES = process.env.HEDDLE_SUITES ?? join(homedir(), '.cache/heddle-suites');

/** The copy that `fill(source, target, finalPath)` makes of a suite: once, until the suite or `fill` changes. */
export function stage(name, fill) {
  const source = join(SUITES, name);
  if (!existsSync(source)) throw new Error(`There is no ${source}: run tools/conformance/fetch-suites`);
  const inputs = [readFileSync(join(source, 'VERSION')), readFileSync(join(source, 'PATHS')), fill].join();
  const folder = `${source}-${createHash('sha256').update(inputs).digest('hex').slice(0, 8)}`;
  if (!existsSync(folder)) {
    const draft = mkdtempSync(`${folder}.`);
    fill(source, draft, folder);
    try {
      renameSync(draft, folder);
    } catch (error) {
      if (error.code !== 'ENOTEMPTY') throw error;
      rmSync(draft, { recursive: true }); // Another run was first.
    }
  }
  return folder;
}

/** A copy of `binary` with `openssl-cli` beside it, where Node's TLS tests look for that peer. Else they skip. */
export function besideOpenssl(binary) {
  const folder = mkdtempSync(join(tmpdir(), 'heddle-conformance-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'openssl-cli'), '#!/bin/sh\nexec openssl "$@"\n', { mode: 0o755 });
  copyFileSync(binary, join(folder, 'heddle'));
  return join(folder, 'heddle');
}
