// docker/load-test passes only if its containers ran, passed and left their reports.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { tempFolder } from '../support/driver.mjs';

const passing = { ENGINE: resolve('fixtures/engine'), IMAGE: 'heddle', STATE: 'exited', CODE: '0', REPORTS: 'yes' };

for (const scenario of ['http', 'runtime']) {
  for (const [change, status, message] of [
    [{}, 0, /^$/],
    [{ CODE: '99' }, 99, /ended with status 99/],
    [{ STATE: 'created' }, 2, /did not start/],
    [{ REPORTS: '' }, 2, /left no report/],
  ]) {
    const env = { ...process.env, ...passing, ...change, RESULTS: tempFolder() };
    const result = spawnSync('../../docker/load-test', [scenario], { env, encoding: 'utf8' });
    assert.match(result.stderr, message);
    assert.equal(result.status, status);
  }
}
