import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Duplex, PassThrough, Readable, Transform, Writable, compose } from 'node:stream';
import { buffer, json, text } from 'node:stream/consumers';
import { finished, pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { inherits } from 'node:util';

function Upper() {
  Transform.call(this);
}
inherits(Upper, Transform);
Upper.prototype._transform = (chunk, _encoding, done) => done(null, String(chunk).toUpperCase());

async function* doubled(source) {
  for await (const chunk of source) yield `${chunk}${chunk}`;
}

assert.ok(new Upper() instanceof Writable && Readable() instanceof Readable);
assert.equal(await pipeline(['a', 'b'], doubled, new Upper(), text), 'AABB');
assert.equal(await text(compose(new Upper(), doubled).end('x')), 'XX');
assert.deepEqual(await json(Duplex.from(Promise.resolve('[1]'))), [1]);

// Sized reads cross chunks, and a character may be split between them.
{
  const stream = new Readable({ read() {} });
  for (const byte of Buffer.from('ab한글')) stream.push(Uint8Array.of(byte));
  assert.equal(stream.read(99), null);
  stream.unshift(stream.read(3).subarray(2));
  stream.push(null);
  assert.equal(stream.setEncoding('utf8').read(), '한글');
  await finished(stream);
  assert.ok(stream._readableState.endEmitted && stream.destroyed);
}

// A sink that never answers stops an endless source.
{
  let made = 0;
  const source = new Readable({
    objectMode: true,
    read() {
      this.push(made++);
    },
  });
  const controller = new AbortController();
  const stuck = new Writable({ objectMode: true, write() {} });
  const running = pipeline(source, new PassThrough({ objectMode: true }), stuck, { signal: controller.signal });
  await setTimeout(5);
  assert.ok(made > 16 && made < 100, `made ${made}`);
  controller.abort();
  await assert.rejects(running, { name: 'AbortError' });
  assert.ok(source.destroyed && stuck.destroyed);
}

// Leaving a loop releases the source; a failure reaches the loop.
{
  let released = false;
  const stream = Readable.from(
    (function* endless() {
      try {
        for (;;) yield 1;
      } finally {
        released = true;
      }
    })(),
  );
  for await (const chunk of stream) if (chunk) break;
  await assert.rejects(finished(stream), { name: 'AbortError' });
  assert.ok(released);
  await assert.rejects(
    Readable.from([1])
      .map(() => assert.fail('mapper'))
      .toArray(),
    /mapper/,
  );
  await assert.rejects(finished(new PassThrough().destroy()), { code: 'ERR_STREAM_PREMATURE_CLOSE' });
}

// Concurrent helpers keep the order and the limit.
{
  let [running, most] = [0, 0];
  const slow = async (n) => {
    most = Math.max(most, ++running);
    await setTimeout(7 - n);
    running--;
    return n;
  };
  const numbers = Readable.from([1, 2, 3, 4, 5, 6]).map(slow, { concurrency: 3 });
  assert.deepEqual(
    await numbers
      .filter((n) => n % 2)
      .flatMap((n) => [n, n])
      .drop(1)
      .take(4)
      .toArray(),
    [1, 3, 3, 5],
  );
  assert.equal(most, 3);
}

// To web streams and back.
{
  const { readable, writable } = Duplex.toWeb(new Upper());
  Writable.fromWeb(writable).end('web');
  assert.equal(String(await buffer(Readable.fromWeb(readable))), 'WEB');
  assert.equal(await pipeline(new Blob(['blob']).stream(), new TextDecoderStream(), text), 'blob');
  const [error] = await once(
    Readable.fromWeb(new ReadableStream({ start: (c) => c.error(new Error('web')) })),
    'error',
  );
  assert.equal(error.message, 'web');
}

assert.throws(() => new PassThrough().write(7), { code: 'ERR_INVALID_ARG_TYPE' });
