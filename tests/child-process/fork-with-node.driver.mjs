// Messages and handles cross between heddle and Node, whichever is the parent.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { HEDDLE } from '../support/driver.mjs';

for (const [parent, child] of [
  [HEDDLE, HEDDLE],
  [HEDDLE, process.execPath],
  [process.execPath, HEDDLE],
]) {
  const { stdout, stderr } = spawnSync(parent, ['fixtures/parent.mjs', child], { encoding: 'utf8', timeout: 20_000 });
  assert.deepEqual({ stdout, stderr }, { stdout: 'done\n', stderr: '' }, `${parent} forking ${child}: ${stderr}`);
}
