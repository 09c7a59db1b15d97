// A map is the same map at the other end of every port, and is refused where it cannot go.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { serialize } from 'node:v8';
import { Worker as Thread } from 'node:worker_threads';
import { Pool, SharedMap, stats } from 'heddle';
import { collect, nextMessage, startWorker } from '../support/workers.mjs';

const map = new SharedMap();
let expected = 0;
const assertSame = (other) => assert.deepEqual([other.add('n'), map.get('n')], [++expected, expected]);

assertSame(structuredClone(map));
const [first, second] = structuredClone([map, map]);
assert.equal(first, second);

const before = stats().messages.serialized;
assertSame(
  structuredClone({
    get map() {
      return map;
    },
  }).map,
);
assert.equal(stats().messages.serialized, before + 1);
assertSame(structuredClone(new Error('with a cause', { cause: map })).cause);

const channels = [1, 2, 3].map(() => new BroadcastChannel('maps'));
channels[0].postMessage(map);
(await Promise.all(channels.slice(1).map(nextMessage))).forEach(assertSame);
channels.forEach((channel) => channel.close());

const thread = new Thread(
  "const { parentPort, workerData } = require('worker_threads'); parentPort.postMessage(workerData)",
  { eval: true, workerData: map },
);
assertSame((await once(thread, 'message'))[0]);

await using pool = new Pool('data:text/javascript,export const echo = (value) => value', { size: 2 });
assertSame(await pool.run('echo', [map]));
for await (const other of pool.map('echo', [map, map, map])) assertSame(other);

// A message alone keeps a map alive, after its maker has gone.
const { port1, port2 } = new MessageChannel();
const maker = startWorker(async () => {
  const { SharedMap: Map } = await import('heddle');
  onmessage = ({ data: port }) => {
    port.postMessage(new Map().set('made', ['there']));
    new Map({ name: '이름' }).set('left', 'behind');
    postMessage('done');
  };
});
maker.postMessage(port2, [port2]);
await nextMessage(maker);
maker.terminate();
await collect();
assert.deepEqual([...(await nextMessage(port1))], [['made', ['there']]]);
port1.close();
assert.equal(new SharedMap({ name: '이름' }).get('left'), 'behind');
assert.equal(new SharedMap({ name: 'another' }).size, 0);

assert.throws(() => serialize({ map }), /SharedMap could not be cloned/);
assert.throws(() => JSON.stringify({ map }), /cannot leave its process/);
assert.throws(() => structuredClone(map, { transfer: [map] }), { name: 'DataCloneError' });

// A cycle of maps could never be freed.
const [a, b, c] = [new SharedMap(), new SharedMap(), new SharedMap()];
assert.throws(() => a.set('self', { deep: [structuredClone(a)] }), { code: 'ERR_SHARED_MAP_CYCLE' });
a.set('b', b).set('c', c);
b.set('c', c);
assert.throws(() => c.update('a', () => a), { code: 'ERR_SHARED_MAP_CYCLE' });
assert.equal(c.size, 0);
a.delete('b');
a.set('c', 'no longer');
c.set('a', a);
assert.equal(b.get('c').get('a').get('c'), 'no longer');

// Freeing a long chain of them does not overflow the stack.
for (let i = 0, head; i < 20_000; i++) head = new SharedMap().set('next', head);
await collect();
