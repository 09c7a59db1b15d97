// The server refuses all past 40 requests in one step, so its limit does not depend on this machine's speed.
import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';
import { serve } from './fixtures/support.mjs';

let count = 0;
const { url } = await serve((request, response) => {
  count = request.url === '/reset' ? 0 : count + 1;
  response.writeHead(count > 40 ? 503 : 200).end();
});
const cwd = tempFolder({
  'test.mjs': `export const options = { vus: 1, thresholds: { http_req_failed: 'rate==0' } };
    export async function setup() { await fetch('${url}/reset'); }
    export default () => fetch('${url}');`,
  'few-users.mjs': `export const options = { thresholds: { script_errors: 'count==0' } };
    export default () => new Promise((resolve) => setTimeout(resolve, 1200));`,
  'unjudged.mjs': 'export default () => {};',
});
const args = ['--find-capacity', '--rate', '30', '--duration', '1s'];
const { stdout, stderr } = await run(['load', 'test.mjs', ...args], { cwd, seconds: 60 });
const found = +/(\d[\d.]*) iterations a second/.exec(stdout)?.[1];
assert.ok(found >= 36 && found <= 40, stdout + stderr);
assert.match((await run(['load', 'unjudged.mjs', ...args], { cwd })).stderr, /needs thresholds/);

// One user cannot start a second iteration within a step, which says nothing about the target.
const short = ['--find-capacity', '--rate', '1', '--duration', '1s', '--max-vus', '1'];
const limited = await run(['load', 'few-users.mjs', ...short], { cwd, seconds: 60 });
assert.match(
  limited.stdout,
  /^The generator gave out first: at 1\.0\d\/s .* at least 1 iterations a second/,
  limited.stderr,
);
assert.equal(limited.status, 1);
