// How --port, PORT, --host and a program's own calls of listen() decide where it is served.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../net/fixtures/support.mjs';
import { freePort, run, start, tempFolder } from '../support/driver.mjs';
import { curl, request } from './fixtures/support.mjs';

const ports = new Set();
while (ports.size < 3) ports.add(await freePort());
const [own, chosen, other] = ports;
const server = (name) => `require('node:http').createServer((_, response) => response.end(${name}))`;
const app = (port) => `${server("'app'")}.listen(${port}, '127.0.0.1');`;
const metrics = `${server("'metrics'")}.listen(${other}, '127.0.0.1');`;
const cwd = tempFolder({
  'fetch.mjs': "export default { fetch: () => new Response('app') };",
  'fetch-metrics.cjs': `${metrics} module.exports = { fetch: () => new Response('app') };`,
  'fixed.cjs': app(own),
  'two.cjs': app(own) + metrics,
  'metrics-first.cjs': `${metrics} setTimeout(() => { ${app('process.env.PORT')} }, 100);`,
  'much-later.cjs': `${metrics} setTimeout(() => { ${app('process.env.PORT')} }, 1300);`,
  'twice.cjs': app(own) + app(own),
  'probes.cjs': `const probe = require('node:net').createServer().listen(${own}, '127.0.0.1', () => probe.close(() => { ${app(own)} }));`,
  'endless.mjs': `import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);
    if (import.meta.main) ${app(own)} await new Promise(() => {});`,
  'unix.cjs': `require('node:fs').rmSync('app.sock', { force: true }); ${server("'app'")}.listen('app.sock');`,
  'late-failure.cjs': `setTimeout(() => Promise.reject(new Error('no database')), 50); setTimeout(() => { ${app(own)} }, 500);`,
  'throws.cjs': `${app(own)} throw new Error('after listen');`,
});
const serve = (words, env) =>
  start(['serve', '--workers', '2', ...words.split(' ')], { cwd, env: { PORT: '', ...env } });

for (const [words, env, expected] of [
  ['fetch.mjs', { PORT: chosen }, { [chosen]: 'app' }],
  [`fetch.mjs --port ${chosen}`, { PORT: other }, { [chosen]: 'app' }],
  ['fetch-metrics.cjs', { PORT: chosen }, { [chosen]: 'app', [other]: 'metrics' }],
  ['fixed.cjs', {}, { [own]: 'app' }],
  ['fixed.cjs', { PORT: chosen }, { [chosen]: 'app' }],
  [`two.cjs --port ${chosen}`, { PORT: own }, { [chosen]: 'app', [other]: 'metrics' }],
  [`metrics-first.cjs --port ${chosen}`, {}, { [chosen]: 'app', [other]: 'metrics' }],
  ['probes.cjs', {}, { [own]: 'app' }],
  ['endless.mjs', {}, { [own]: 'app' }],
]) {
  const { waitFor, stop } = serve(words, env);
  await waitFor(/Serving/);
  for (const [port, text] of Object.entries(expected)) {
    assert.equal((await request(`http://127.0.0.1:${port}`)).text, text, words);
  }
  const { status, stderr } = await stop();
  assert.deepEqual([status, stderr], [0, ''], words);
}

const late = serve('much-later.cjs', { PORT: chosen });
await late.waitFor(/Serving/);
while ((await request(`http://127.0.0.1:${chosen}`).catch(() => ({}))).text !== 'app') await sleep(100);
await late.stop();

const moved = serve('fixed.cjs --host 127.0.0.2');
await moved.waitFor(`Serving http://127.0.0.2:${own}/`);
await moved.stop();

const unix = serve('unix.cjs');
await unix.waitFor(/Serving unix:app.sock/);
assert.equal(await curl('--unix-socket', join(cwd, 'app.sock'), 'http://app/'), 'app');
await unix.stop();
assert.ok(!existsSync(join(cwd, 'app.sock')));

for (const [file, PORT, reason] of [
  ['fixed.cjs', await listen(createServer()), /EADDRINUSE/],
  ['fetch.mjs', 'eighty', /PORT must be a number/],
  ['late-failure.cjs', '', /no database/],
  ['twice.cjs', '', /EADDRINUSE/],
  ['throws.cjs', '', /after listen/],
]) {
  const { status, stdout, stderr } = await run(['serve', file], { cwd, env: { PORT } });
  assert.ok(status > 0 && stdout === '', file);
  assert.match(stderr, reason);
}
