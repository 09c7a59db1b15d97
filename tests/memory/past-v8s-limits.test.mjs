// Where V8 would abort the process, a worker ends alone, and all that it held comes back.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { Pool } from 'heddle';
import { nextEvent, sleep } from '../support/workers.mjs';

const resourceLimits = { maxOldGenerationSizeMb: 16 };
const count = (what) => readdirSync(`/proc/self/${what}`).length;
const [descriptors, threads] = [count('fd'), count('task')];

const FATAL = [
  // An array longer than V8's longest.
  () => 'x'.repeat(2 ** 27 + 1).split(''),
  // One allocation far past the limit, which V8 finds at its next collection.
  () => {
    for (const kept = ['x'.repeat(2 ** 29 - 100).toUpperCase()]; ;) kept.push({});
  },
];
for (const body of FATAL) {
  const { port1, port2 } = new MessageChannel();
  const closed = nextEvent(port1, 'close');
  const worker = new Worker(
    `
    require('node:fs').openSync(process.execPath);
    new (require('node:worker_threads').Worker)('for (;;);', { eval: true });
    navigator.locks.request('held', ${body});`,
    { eval: true, resourceLimits, workerData: port2, transferList: [port2] },
  );
  const error = await new Promise((resolve) => worker.on('error', resolve));
  assert.equal(error.code, 'ERR_WORKER_OUT_OF_MEMORY', `${body}`);
  await closed;
  assert.deepEqual(await navigator.locks.query(), { held: [], pending: [] });
}

const pool = new Pool(`data:text/javascript,export const fatal = ${FATAL[0]}, fine = () => 7`, { size: 1 });
const [fatal, fine] = await Promise.allSettled([pool.run('fatal'), pool.run('fine')]);
assert.deepEqual([fatal.reason.code, fine.value], ['ERR_WORKER_OUT_OF_MEMORY', 7]);
await pool.close();
while (count('fd') > descriptors || count('task') > threads) await sleep(20);

// Address space that is refused is no reason to end, and the heap's limit still holds afterwards.
const refused = new Worker(
  `
  for (const Kind of [ArrayBuffer, SharedArrayBuffer]) {
    require('node:assert').throws(() => new Kind(1, { maxByteLength: 2 ** 50 }), RangeError);
  }
  setTimeout(() => {
    require('node:worker_threads').parentPort.postMessage(0);
    for (const kept = []; ; ) kept.push({});
  });`,
  { eval: true, resourceLimits },
);
let hasSurvived = false;
refused.on('message', () => (hasSurvived = true));
const { code } = await new Promise((resolve) => refused.on('error', resolve));
assert.deepEqual([hasSurvived, code], [true, 'ERR_WORKER_OUT_OF_MEMORY']);
