import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { pathToFileURL } from 'node:url';

const container = navigator.serviceWorker;
const folder = mkdtempSync(`${tmpdir()}/service worker-`);
const script = pathToFileURL(`${folder}/worker.mjs`);
writeFileSync(
  script,
  `
  import { version } from './version.mjs';
  const released = Promise.withResolvers();
  new BroadcastChannel('release').onmessage = released.resolve;
  onmessage = () => skipWaiting();
  onactivate = (event) => event.waitUntil(clients.claim());
  onfetch = (event) => event.respondWith(
    event.request.url.endsWith('slow') ? released.promise.then(() => new Response(version)) : new Response(version),
  );
`,
);
const writeVersion = (version, more = '') =>
  writeFileSync(`${folder}/version.mjs`, `export const version = '${version}'; ${more}`);
const ask = async (path = '') => (await fetch(`https://app.test/${path}`)).text();

async function statesUntil(worker, last) {
  const states = [worker.state];
  await new Promise((resolve) =>
    worker.addEventListener('statechange', () => {
      states.push(worker.state);
      if (worker.state === last) resolve();
    }),
  );
  return states.join(' ');
}

assert.equal(await container.getRegistration(), undefined);
await assert.rejects(container.register(script, { scope: '/' }), { name: 'TypeError', message: /version\.mjs/ });
await assert.rejects(container.register('https://app.test/worker.js'), /must be a file: URL/);
assert.deepEqual(await container.getRegistrations(), []);

writeVersion('one');
const registration = await container.register(script, { scope: '/' });
const first = registration.installing;
const [, states] = await Promise.all([once(registration, 'updatefound'), statesUntil(first, 'activated')]);
assert.equal(states, 'installing installed activating activated');
assert.equal(await ask(), 'one');
assert.equal(await container.register(script, { scope: '/' }), registration);
await registration.update();
assert.equal(registration.installing, null);

// A version that does not start, or does not install, leaves the old one in charge.
writeVersion('broken', 'throw new Error("at the top level");');
await assert.rejects(registration.update(), /at the top level/);
writeVersion('refused', 'oninstall = (event) => event.waitUntil(Promise.reject(new Error("refused on purpose")));');
await registration.update();
assert.equal(await statesUntil(registration.installing, 'redundant'), 'installing redundant');
assert.equal(await ask(), 'one');

// A good one waits while the old one has a client, and then the old one finishes what it began.
writeVersion('two');
await registration.update();
const second = registration.installing;
await statesUntil(second, 'installed');
assert.equal(registration.waiting, second);
const slow = ask('slow');
second.postMessage('skip');
await once(container, 'controllerchange');
assert.equal(container.controller, second);
assert.deepEqual([first.state, await ask()], ['redundant', 'two']);
new BroadcastChannel('release').postMessage(0);
assert.equal(await slow, 'one');

assert.deepEqual([await registration.unregister(), await registration.unregister()], [true, false]);
assert.deepEqual([container.controller, second.state], [null, 'redundant']);
rmSync(folder, { recursive: true });
