import assert from 'node:assert/strict';
import { once } from 'node:events';

const container = navigator.serviceWorker;
const registration = await container.register('./fixtures/routes.js');
assert.equal(registration.scope, new URL('./fixtures/', import.meta.url).href);
while (registration.active?.state !== 'activated') {
  await once(registration.installing ?? registration.waiting ?? registration.active, 'statechange');
}

// This script is outside the scope, and the worker's is inside.
// The idle service worker must not keep the program alive.
assert.equal(container.controller, null);
assert.equal(await container.getRegistration(), undefined);
assert.equal(await container.getRegistration('./fixtures/a/b.js'), registration);
const [{ data }] = await once(new Worker('./fixtures/client.mjs'), 'message');
assert.deepEqual(data, ['worker', 'activated']);
