import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker as Thread } from 'node:worker_threads';

const container = navigator.serviceWorker;
const get = (path, options) => fetch(`https://app.test${path}`, options);
const json = async (path) => (await get(path)).json();

assert.equal(container.controller, null);
const registration = await container.register('./fixtures/routes.js', { scope: './' });
await once(container, 'controllerchange');
// This arrives while the worker is still activating, and must wait.
assert.deepEqual(await json('/order'), ['install', 'activate']);
assert.equal(await container.ready, registration);
assert.equal(container.controller, registration.active);
assert.match(await (await fetch('./intercept.test.mjs')).text(), /^import assert/);

const client = new URL('./fixtures/client.mjs', import.meta.url);
assert.deepEqual((await once(new Worker(client), 'message'))[0].data, ['worker', 'activated']);
assert.deepEqual((await once(new Thread(client), 'message'))[0], ['worker', 'activated']);

// Both bodies stream: each chunk comes back before the next is written.
const { readable, writable } = new TransformStream();
const echo = await get('/echo', { method: 'POST', body: readable, duplex: 'half' });
assert.deepEqual([echo.status, echo.url, echo.headers.get('method')], [201, 'https://app.test/echo', 'POST']);
const [writer, reader] = [writable.getWriter(), echo.body.getReader()];
for (const byte of [1, 2]) {
  writer.write(Uint8Array.of(byte));
  assert.deepEqual((await reader.read()).value, Uint8Array.of(byte));
}
writer.close();
assert.equal((await reader.read()).done, true);

const endless = (await get('/endless')).body.getReader();
await endless.read();
assert.equal(await json('/pulled'), 1);
await endless.cancel();

const controller = new AbortController();
const hanging = get('/hang', { signal: controller.signal });
controller.abort();
await assert.rejects(hanging, { name: 'AbortError' });
assert.deepEqual((await json('/order')).slice(2), ['cancelled', 'aborted']);

const redirected = await get('/redirect', { method: 'POST', body: 'x' });
assert.deepEqual([redirected.redirected, redirected.headers.get('method')], [true, 'GET']);
await assert.rejects(get('/throw'), { name: 'TypeError', message: /no luck/ });
await assert.rejects(get('/wrong'), /needs a Response/);

const { port1, port2 } = new MessageChannel();
container.controller.postMessage('hello', [port2]);
const [[message], scope] = await Promise.all([
  once(container, 'message'),
  new Promise((resolve) => {
    port1.onmessage = resolve;
  }),
]);
assert.deepEqual([message.data, scope.data], ['hello window activated', registration.scope]);
assert.equal(message.source, container.controller);

// A worker that dies fails what it was answering, and controls nothing afterwards.
await Promise.all([assert.rejects(get('/exit'), TypeError), once(container, 'controllerchange')]);
assert.equal(container.controller, null);
