import assert from 'node:assert/strict';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SHARE_ENV, Worker, postMessageToThread, setEnvironmentData } from 'node:worker_threads';

const start = (source, options) =>
  new Worker(`const threads = require('worker_threads');${source}`, { eval: true, ...options });
const answer = async (expression, options) =>
  (await once(start(`threads.parentPort.postMessage(${expression})`, options), 'message'))[0];

setEnvironmentData('loom', { width: 3 });
assert.deepEqual(
  await answer(
    '[threads.workerData, process.argv.slice(2), { ...process.env }, threads.getEnvironmentData("loom"), typeof self]',
    { workerData: 1, argv: [2], env: { A: 3 } },
  ),
  [1, ['2'], { A: '3' }, { width: 3 }, 'undefined'],
);
await answer('process.env.OWN = "yes"');
await answer('process.env.SHARED = "yes"', { env: SHARE_ENV });
assert.deepEqual([process.env.OWN, process.env.SHARED], [undefined, 'yes']);
assert.equal(await answer('threads.resourceLimits.stackSizeMb', { resourceLimits: { stackSizeMb: 2 } }), 2);

const piped = start('process.stdin.pipe(process.stdout)', { stdin: true, stdout: true });
piped.stdin.end('there and back');
assert.equal(await text(piped.stdout), 'there and back');

const events = [];
const failing = start(`
  threads.parentPort.postMessage(0);
  class RowError extends RangeError { name = 'RowError'; row = 4; }
  throw new RowError('bad row', { cause: Object.assign(new Error('disk'), { code: 'EIO' }) });`);
for (const name of ['online', 'message', 'error', 'exit']) failing.on(name, (value) => events.push([name, value]));
await new Promise((resolve) => failing.on('exit', resolve));
assert.deepEqual(
  events.map(([name]) => name),
  ['online', 'message', 'error', 'exit'],
);
const error = events[2][1];
assert.deepEqual(
  [error instanceof RangeError, error.name, error.row, error.cause.code, events[3][1]],
  [true, 'RowError', 4, 'EIO', 1],
);

const direct = start(`
  process.on('workerMessage', (value, source) => threads.parentPort.postMessage([value, source]));
  threads.parentPort.on('message', () => {}).postMessage('ready');`);
await once(direct, 'message');
assert.deepEqual((await Promise.all([once(direct, 'message'), postMessageToThread(direct.threadId, 'hello')]))[0], [
  ['hello', 0],
]);
await assert.rejects(postMessageToThread(9999, 0), { code: 'ERR_WORKER_MESSAGING_FAILED' });
assert.equal(await direct.terminate(), 1);

assert.throws(() => new Worker('bare.js'), { code: 'ERR_WORKER_PATH' });
assert.throws(() => start('', { workerData: () => {} }), { name: 'DataCloneError' });
