// An I/O result that is ready at once still waits for the immediate that the same task queued.
import assert from 'node:assert/strict';
import { stat } from 'node:fs';

for (const schedule of [(task) => task(), (task) => setTimeout(task), setImmediate, (task) => stat('.', task)]) {
  const order = [];
  await new Promise((done) =>
    schedule(() => {
      stat('.', () => done(order.push('io')));
      setImmediate(() => order.push('immediate'));
      for (const until = performance.now() + 20; performance.now() < until;);
    }),
  );
  assert.deepEqual(order, ['immediate', 'io']);
}
