// The suites are unpacked outside the repository, and run from working copies beside them.
import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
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
