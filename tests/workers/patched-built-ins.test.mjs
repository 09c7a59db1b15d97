// Timers, events, ports and workers work on after a script has broken every built-in method that it can reach.
import assert from 'node:assert/strict';
import { nextMessage, startWorker } from '../support/workers.mjs';

const vandal = startWorker(() => {
  const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
  const NewMap = Map;
  const broken = () => {
    throw 'a patched built-in was called';
  };
  const targets = [Array, Object, Map, Set, WeakMap, String, Function, Promise, RegExp, Number].flatMap((Class) => [
    Class,
    Class.prototype,
  ]);
  targets.push(
    Reflect,
    JSON,
    Math,
    getPrototypeOf([].values()),
    getPrototypeOf(new Map().keys()),
    DataView.prototype,
    getPrototypeOf(Int8Array.prototype),
  );
  const patches = targets.flatMap((target) =>
    ownKeys(target)
      .filter((key) => key !== 'constructor' && typeof getOwnPropertyDescriptor(target, key).value === 'function')
      .map((key) => ({ target, key })),
  );
  const rows = Array.from({ length: 100 }, (_, id) => ({ id, tags: new NewMap([[id, [0.5, 'x']]]) }));
  for (let i = 0; i < patches.length; i++) defineProperty(patches[i].target, patches[i].key, { value: broken });
  defineProperty(Object.prototype, 'tags', { __proto__: null, set: broken, get: broken });

  const { port1, port2 } = new MessageChannel();
  const carried = new MessageChannel();
  port2.addEventListener(
    'message',
    ({ data, ports }) => {
      const nested = new Worker('data:text/javascript,onmessage = ({ data }) => postMessage(data)');
      nested.onmessage = (event) => postMessage({ rows: event.data, ports: ports.length });
      nested.postMessage(structuredClone(data));
    },
    { once: true },
  );
  port2.start();
  clearTimeout(setTimeout(broken, 1));
  setTimeout(() => setImmediate(() => queueMicrotask(() => port1.postMessage(rows, [carried.port1]))), 2);
});
const { rows, ports } = await nextMessage(vandal);
assert.deepEqual([rows[99], ports], [{ id: 99, tags: new Map([[99, [0.5, 'x']]]) }, 1]);
