import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** A new folder, which is removed at exit. */
export function temporaryFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'program-')));
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A path inside an installed package, whose files serve as real input. */
export const installed = (name) => path.join(import.meta.dirname, 'node_modules', name);

export const digest = (data) => createHash('sha256').update(data).digest('hex');
