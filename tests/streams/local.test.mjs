import assert from 'node:assert/strict';
import * as web from 'node:stream/web';

const bytes = (...values) => new Uint8Array(values);

assert.equal(web.ReadableStream, ReadableStream);
assert.equal(web.TextDecoderStream, TextDecoderStream);

// A pipe through a transform keeps order, and reads no further than the queues allow.
{
  let produced = 0;
  const source = new ReadableStream({ pull: (controller) => controller.enqueue(produced++) });
  const doubled = source.pipeThrough(new TransformStream({ transform: (value, out) => out.enqueue(value * 2) }));
  const seen = [];
  for await (const value of doubled) if (seen.push(value) === 100) break;
  assert.deepEqual(
    seen,
    Array.from({ length: 100 }, (_, index) => index * 2),
  );
  assert.ok(produced <= 103, `read ${produced} chunks`);
}

// A queue that wraps round and grows keeps its order.
{
  let controller;
  const reader = new ReadableStream({ start: (given) => void (controller = given) }).getReader();
  let written = 0;
  for (let read = 0; read < 500; read++) {
    for (let count = 0; count < 3; count++) controller.enqueue(written++);
    assert.equal((await reader.read()).value, read);
  }
}

// Both branches of a tee get every chunk.
{
  const branches = ReadableStream.from(['a', Promise.resolve('b')]).tee();
  assert.deepEqual(await Promise.all(branches.map((branch) => Array.fromAsync(branch))), [
    ['a', 'b'],
    ['a', 'b'],
  ]);
}

// A read into a view takes whole elements, and waits for `min` of them.
{
  const chunks = [bytes(1), bytes(0, 2), bytes(0, 3, 0)];
  const stream = new ReadableStream({ type: 'bytes', pull: (controller) => controller.enqueue(chunks.shift()) });
  const view = new Uint16Array(8);
  const { value } = await stream.getReader({ mode: 'byob' }).read(view, { min: 3 });
  assert.deepEqual(value, new Uint16Array([1, 2, 3]));
  assert.equal(view.length, 0);
}

// Aborting a pipe cancels its source and aborts its sink.
{
  const calls = [];
  const stop = new AbortController();
  const source = new ReadableStream({
    pull: (out) => out.enqueue(0),
    cancel: (why) => void calls.push(`cancel ${why}`),
  });
  const sink = new WritableStream({
    write: () => stop.abort('enough'),
    abort: (why) => void calls.push(`abort ${why}`),
  });
  await assert.rejects(source.pipeTo(sink, { signal: stop.signal }), (reason) => reason === 'enough');
  assert.deepEqual(calls.sort(), ['abort enough', 'cancel enough']);
}

// Characters may be split between chunks.
{
  const encoded = ReadableStream.from(['한\ud83d', '\ude00', '\ud83d']).pipeThrough(new TextEncoderStream());
  const singles = (await Array.fromAsync(encoded)).flatMap((chunk) => [...chunk].map((byte) => bytes(byte)));
  const text = await Array.fromAsync(ReadableStream.from(singles).pipeThrough(new TextDecoderStream()));
  assert.deepEqual(text, ['한', '😀', '\ufffd']);
}

// A replaced `then` is never called.
{
  const { then } = Promise.prototype;
  const seen = [];
  // oxlint-disable-next-line no-extend-native, unicorn/no-thenable -- that is what is tested
  Promise.prototype.then = () => assert.fail('then was called');
  await ReadableStream.from([1, 2])
    .tee()[0]
    .pipeTo(new WritableStream({ write: async (value) => seen.push(value) }));
  // oxlint-disable-next-line no-extend-native, unicorn/no-thenable -- undoes the above
  Promise.prototype.then = then;
  assert.deepEqual(seen, [1, 2]);
}
