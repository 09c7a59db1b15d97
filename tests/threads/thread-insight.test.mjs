import assert from 'node:assert/strict';
import { once } from 'node:events';
import { closeSync, fstatSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';

const PRELUDE = "const { parentPort, workerData, Worker } = require('node:worker_threads');";
const start = (source, options) => new Worker(PRELUDE + source, { eval: true, ...options });

// Output that is not captured is copied to whoever reads it, from the start or from later on.
const talker = start("console.log('one'); console.error('two'); process.stdout.write(Buffer.from('three\\n'))");
assert.deepEqual(await Promise.all([text(talker.stdout), text(talker.stderr)]), ['one\nthree\n', 'two\n']);
const late = start("console.log('early'); parentPort.once('message', () => console.log('late'))");
await once(late, 'online');
await late.getHeapStatistics();
const lateText = text(late.stdout);
late.postMessage(0);
assert.equal(await lateText, 'late\n');

const warner = start(
  "process.emitWarning('old', 'DeprecationWarning'); (function blamed() { process.emitWarning('odd'); })()",
  { execArgv: ['--trace-warnings', '--no-deprecation'], stderr: true },
);
assert.match(await text(warner.stderr), /^\S+ Warning: odd\n +at blamed/);

for (const trackUnmanagedFds of [false, true]) {
  const opener = start("parentPort.postMessage(require('node:fs').openSync('/dev/null'))", { trackUnmanagedFds });
  const [[fd]] = await Promise.all([once(opener, 'message'), once(opener, 'exit')]);
  if (trackUnmanagedFds) assert.throws(() => fstatSync(fd), { code: 'EBADF' });
  else closeSync(fd);
}

// Utilization can be read while the thread is stuck.
const stuck = start('parentPort.postMessage(0); for (;;);');
await once(stuck, 'message');
const before = stuck.performance.eventLoopUtilization();
await new Promise((resolve) => setTimeout(resolve, 20));
const since = stuck.performance.eventLoopUtilization(before);
assert.ok(since.active >= 15);
assert.equal(since.utilization, 1);
await stuck.terminate();
assert.deepEqual(stuck.performance.eventLoopUtilization(), { idle: 0, active: 0, utilization: 0 });

// A thread's own Worker is a whole one, whichever part is looked at first.
for (const check of [
  "Worker.prototype instanceof require('node:events')",
  "typeof Worker.prototype.terminate === 'function' && typeof Worker.once === 'function'",
  "new (class extends Worker { get id() { return this.threadId; } })('', { eval: true }).id > 0",
  "new Worker('', { eval: true }).constructor === Worker",
]) {
  assert.deepEqual(await once(start(`parentPort.postMessage(${check})`), 'message'), [true], check);
}
