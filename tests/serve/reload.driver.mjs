// SIGHUP switches to a new version without dropping a request, and keeps the old one if the new one is broken.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { tempFolder } from '../support/driver.mjs';
import { request, serve } from './fixtures/support.mjs';

const version = (name) => `self.addEventListener('fetch', (event) => {
  const delay = new URL(event.request.url).searchParams.get('delay');
  if (delay) console.log('delaying');
  const response = new Response('${name}');
  event.respondWith(delay ? new Promise((resolve) => setTimeout(resolve, delay, response)) : response);
});`;
const file = join(tempFolder({ '새 폴더/app.js': version(0) }), '새 폴더/app.js');
const { origin, child, waitFor, stop } = await serve(file, '--workers 2');
function reload(source) {
  writeFileSync(file, source);
  child.kill('SIGHUP');
}

const wrk = spawn('wrk', ['-t1', '-c20', '-d15s', '--timeout', '15s', origin], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
await once(wrk, 'spawn');
const delayed = request(`${origin}/?delay=1000`);
await waitFor(/delaying/);
for (const number of [1, 2, 3]) {
  await sleep(100);
  reload(version(number));
  await waitFor(new RegExp(`(Reloaded[^]*){${number}}`));
  assert.equal((await request(origin)).text, `${number}`);
}

for (const [source, logged] of [
  ['not JavaScript', /SyntaxError[^]*keeps serving/],
  [
    `${version(4)} oninstall = (event) => event.waitUntil(Promise.reject(new Error('not ready')));`,
    /not ready[^]*keeps serving/,
  ],
]) {
  reload(source);
  await waitFor(logged, 'stderr');
  assert.equal((await request(origin)).text, '3');
}
assert.equal((await delayed).text, '0');

wrk.kill('SIGINT');
const report = await text(wrk.stdout);
assert.match(report, /\d{3} requests in/);
assert.doesNotMatch(report, /Socket errors|Non-2xx/);
assert.equal((await stop()).status, 0);
