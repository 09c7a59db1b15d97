// A server that cannot start says why and exits with a failure.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { listen } from '../net/fixtures/support.mjs';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'good.mjs': "export default { fetch: () => new Response('') };",
  'empty.mjs': 'export default {};',
  'throws.mjs': "throw new Error('at the top');",
  'stalls.mjs': 'await new Promise(() => {});',
  'exits.mjs': 'process.exit(0);',
});
const taken = await listen(createServer());

for (const [args, reason] of [
  [`good.mjs --port ${taken}`, new RegExp(`127.0.0.1, port ${taken}: Address already in use`)],
  ['missing.mjs --port 0', /missing\.mjs/],
  ['empty.mjs --port 0', /export default \{ fetch \}/],
  ['throws.mjs --port 0', /at the top/],
  ['exits.mjs --port 0', /exited with 0/],
  ['stalls.mjs --port 0 --start-timeout 0.2', /did not start in 0.2 s/],
  ['good.mjs --port 0 --cert good.mjs --key good.mjs', /good\.mjs: it has no PEM certificate/],
  ['good.mjs --cert cert.pem', /--key/],
  ['good.mjs --workers 0', /--workers/],
  ['good.mjs --timeout 0', /--timeout/],
]) {
  const { status, stdout, stderr } = await run(['serve', ...args.split(' ')], { cwd });
  assert.ok(status > 0 && stdout === '', args);
  assert.match(stderr, reason);
}
