// As a container's first process, heddle gets only the signals that it handles. A PID namespace shows this.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { HEDDLE, tempFolder, unshare } from './fixtures/unshare.mjs';

const READY = "console.log('ready', process.pid);";
const cwd = tempFolder({
  'idle.mjs': `setInterval(() => {}, 1000); ${READY}`,
  'busy.mjs': `${READY} for (;;);`,
  'listens.mjs': `process.on('SIGTERM', () => process.exit(7)); setInterval(() => {}, 1000); ${READY}`,
  'listens-once.mjs': `process.once('SIGTERM', () => process.kill(1)); setInterval(() => {}, 1000); ${READY}`,
  'server.mjs': `${READY} export default { fetch: () => new Response() };`,
  'test.mjs': `export default async function () { ${READY} await new Promise((done) => setTimeout(done, 50)); }`,
});

async function stopped(args, signal, ready = /ready 1\n/) {
  const { child, ended, waitFor } = unshare(['--pid', '--fork', '--kill-child', HEDDLE, ...args], { cwd });
  await waitFor(ready);
  process.kill(Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8')), signal);
  return ended;
}

for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT']) {
  for (const file of ['idle.mjs', 'busy.mjs']) {
    assert.equal((await stopped(['run', file], signal)).status, 128 + constants.signals[signal], `${file} ${signal}`);
  }
}
assert.equal((await stopped(['run', 'listens.mjs'], 'SIGTERM')).status, 7);
assert.equal((await stopped(['run', 'listens-once.mjs'], 'SIGTERM')).status, 143);

for (const signal of ['SIGTERM', 'SIGINT']) {
  const served = await stopped(['serve', 'server.mjs', '--port=0', '--workers=1'], signal, /ready 1\n[^]*Serving/);
  assert.equal(served.status, 0);
  assert.match(served.stdout, /Draining/);

  const loaded = await stopped(['load', 'test.mjs', '--duration=15s'], signal);
  assert.equal(loaded.status, 105);
  assert.match(loaded.stdout, /iterations/);
}
