import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import EventEmitter, { EventEmitterAsyncResource, addAbortListener, errorMonitor, on, once } from 'node:events';
import { inherits } from 'node:util';

// Old-style subclasses and mixins work, and share no listeners.
function Old() {
  EventEmitter.call(this);
}
inherits(Old, EventEmitter);
for (const make of [() => new Old(), () => Object.assign({}, EventEmitter.prototype)]) {
  const [first, second] = [make(), make()];
  first.on('ping', () => {});
  assert.deepEqual([first.emit('ping'), second.emit('ping')], [true, false]);
}

// An emit calls the listeners that there were when it began.
{
  const emitter = new EventEmitter();
  const calls = [];
  const second = () => calls.push('second');
  emitter.once('x', () => {
    calls.push('first');
    emitter
      .off('x', second)
      .on('x', () => calls.push('late'))
      .prependListener('x', () => calls.push('front'));
  });
  emitter.on('x', second).emit('x');
  emitter.emit('x');
  assert.deepEqual(calls, ['first', 'second', 'front', 'late']);
  assert.equal(emitter.emit('toString'), false);
  assert.deepEqual(emitter.removeAllListeners('x').eventNames(), []);
  assert.throws(() => emitter.on('x', 'text'), { code: 'ERR_INVALID_ARG_TYPE' });
}

// A monitor sees an error without handling it.
{
  const seen = [];
  const emitter = new EventEmitter().on(errorMonitor, (error) => seen.push(error));
  assert.throws(() => emitter.emit('error', 'text'), { code: 'ERR_UNHANDLED_ERROR', context: 'text' });
  assert.deepEqual(seen, ['text']);
}

{
  const emitter = new EventEmitter({ captureRejections: true });
  emitter.on('job', () => Promise.reject(new Error('rejected'))).emit('job');
  await assert.rejects(once(emitter, 'never'), /rejected/);
  assert.deepEqual(emitter.eventNames(), ['job']);
}

{
  const warned = once(process, 'warning');
  new EventEmitter()
    .setMaxListeners(1)
    .on('x', () => {})
    .on('x', () => {});
  assert.equal((await warned)[0].name, 'MaxListenersExceededWarning');
}

// `once` takes an EventTarget, a port and a signal.
{
  const target = new EventTarget();
  const event = once(target, 'ping');
  target.dispatchEvent(new Event('ping'));
  assert.equal((await event)[0].type, 'ping');

  const { port1, port2 } = new MessageChannel();
  port1.postMessage(7);
  assert.deepEqual(await once(port2, 'message'), [7]);
  port1.close();

  const controller = new AbortController();
  const waiting = once(target, 'never', { signal: controller.signal });
  controller.signal.addEventListener('abort', (abort) => abort.stopImmediatePropagation());
  const heard = new Promise((resolve) => addAbortListener(controller.signal, resolve));
  controller.abort('why');
  await assert.rejects(waiting, { name: 'AbortError', cause: 'why' });
  await heard;
}

// `on` gives what came before an error, then the error.
{
  const emitter = new EventEmitter();
  const events = on(emitter, 'value');
  emitter.emit('value', 1, 2);
  emitter.emit('error', new Error('broken'));
  assert.deepEqual((await events.next()).value, [1, 2]);
  await assert.rejects(events.next(), /broken/);
  assert.equal(emitter.listenerCount('value'), 0);
}

{
  const storage = new AsyncLocalStorage();
  const emitter = storage.run('made', () => new EventEmitterAsyncResource({ name: 'Pool' }));
  let store;
  emitter.on('x', () => (store = storage.getStore()));
  storage.run('emitted', () => emitter.emit('x'));
  assert.equal(store, 'made');
}
