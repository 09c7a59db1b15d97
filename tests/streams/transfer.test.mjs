import assert from 'node:assert/strict';
import threads from 'node:worker_threads';

const worker = new Worker(new URL('fixtures/stream-worker.mjs', import.meta.url), { type: 'module' });
const pause = () => new Promise((resolve) => setTimeout(resolve, 50));

function ask(job) {
  worker.postMessage({ job });
  return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
}

/** The same chunks, after a trip through the worker. */
function viaWorker(readable) {
  const back = new TransformStream();
  worker.postMessage({ job: 'pipe', readable, writable: back.writable }, [readable, back.writable]);
  return back.readable;
}

const numbers = [...Array(5000).keys()];
assert.deepEqual(await Array.fromAsync(viaWorker(ReadableStream.from(numbers))), numbers);

// A reader that stops soon stops the source, and cancelling reaches it.
for (const [chunk, count, most] of [
  [1, 5, 15],
  [1, 5000, 6100],
  [new Uint8Array(1 << 18), 50, 70],
]) {
  let produced = 0;
  const cancelled = Promise.withResolvers();
  const pull = (out) => {
    produced++;
    out.enqueue(chunk);
  };
  const reader = viaWorker(new ReadableStream({ pull, cancel: cancelled.resolve })).getReader();
  for (let index = 0; index < count; index++) await reader.read();
  await pause();
  assert.ok(produced <= most, `${produced} chunks were made for ${count} reads`);
  await reader.cancel(new RangeError('enough'));
  assert.deepEqual(await cancelled.promise, new RangeError('enough'));
}

// The chunks of a byte stream arrive whole.
{
  let made = 0;
  const pull = (out) => (made < 20 ? out.enqueue(new Uint8Array(65536).fill(++made)) : out.close());
  const chunks = await Array.fromAsync(viaWorker(new ReadableStream({ type: 'bytes', pull })));
  assert.deepEqual(
    chunks,
    Array.from({ length: 20 }, (_, index) => new Uint8Array(65536).fill(index + 1)),
  );
}

const failing = new ReadableStream({ pull: (out) => out.error(new SyntaxError('broken')) });
await assert.rejects(Array.fromAsync(viaWorker(failing)), { name: 'SyntaxError', message: 'broken' });
await assert.rejects(Array.fromAsync(viaWorker(ReadableStream.from([() => {}]))), { name: 'DataCloneError' });

const locked = new ReadableStream();
locked.getReader();
assert.throws(() => structuredClone(locked, { transfer: [locked] }), { name: 'DataCloneError' });
assert.throws(() => structuredClone(new WritableStream()), { name: 'DataCloneError' });

assert.deepEqual(await Array.fromAsync(ReadableStream.from(['a', 'b']).pipeThrough(await ask('upperCase'))), [
  'A',
  'B',
]);

// Streams whose other end is terminated fail, rather than wait for ever.
{
  const [readable, writable] = await ask('silent');
  const ends = [readable.getReader().read(), writable.getWriter().closed];
  worker.terminate();
  await Promise.all(ends.map((end) => assert.rejects(end, { name: 'AbortError' })));
}

// A thread lives until its stream has been read.
{
  const thread = new threads.Worker(new URL('fixtures/counting-thread.mjs', import.meta.url));
  const stream = await new Promise((resolve) => thread.once('message', resolve));
  await pause();
  assert.deepEqual(await Array.fromAsync(stream), numbers.slice(0, 1000));
}
