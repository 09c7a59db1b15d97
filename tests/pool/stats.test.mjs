// stats() describes an agent that is stuck as well as one that sleeps.
import assert from 'node:assert/strict';
import { stats } from 'heddle';
import { nextMessage, startWorker } from '../support/workers.mjs';
import { until } from './fixtures/setup.mjs';

const stuck = startWorker(
  () => {
    onmessage = () => {
      postMessage('stuck');
      for (;;);
    };
  },
  { name: 'stuck' },
);
const sleeper = startWorker(() => postMessage('asleep'), { name: 'sleeper' });
for (let i = 0; i < 6; i++) stuck.postMessage(i);
await Promise.all([stuck, sleeper].map(nextMessage));

const named = (wanted) => stats().agents.find(({ name }) => name === wanted);
await until(() => named('stuck').cpu > 50 && named('sleeper').loop.utilization < 0.5);
const { kind, loop, heap, queues } = named('stuck');
assert.deepEqual([kind, queues], ['dedicated', { messages: 5, io: 0 }]);
assert.ok(loop.lag > 20 && heap.used > 0 && heap.used < heap.limit);
assert.deepEqual([named('sleeper').loop.lag, stats().agents[0].kind, stats().io], [0, 'main', { backlog: 0 }]);

stuck.terminate();
await until(() => named('stuck') === undefined);
