import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({ 'a.txt': 'warp', '베틀 폴더/b.txt': 'warp', 'c.txt': 'weft' });
const { status, stdout } = await run([resolve('../../examples/duplicate-files.mjs')], { cwd });
assert.deepEqual([status, stdout], [0, 'a.txt = 베틀 폴더/b.txt\n3 files, 4 bytes in duplicates\n']);
