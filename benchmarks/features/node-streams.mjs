// node:stream and node:readline: for each chunk or line, and for a whole short pipeline.
import { createInterface } from 'node:readline';
import { PassThrough, Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { measure, check } from '../workloads/harness.mjs';

function repeat(chunk, count, objectMode = false) {
  let left = count;
  return new Readable({
    objectMode,
    read() {
      this.push(left-- > 0 ? chunk : null);
    },
  });
}

async function relay(chunk, count, objectMode) {
  let received = 0;
  const sink = new Writable({
    objectMode,
    write(_chunk, _encoding, done) {
      received++;
      done();
    },
  });
  await pipeline(repeat(chunk, count, objectMode), new PassThrough({ objectMode }), sink);
  check(received, count);
}

await measure('pipe-objects', 1_000_000, (count) => relay({}, count, true));
await measure('pipe-small', 1_000_000, (count) => relay(Buffer.alloc(64), count, false));
await measure('pipe-large', 200_000, (count) => relay(Buffer.alloc(1 << 16), count, false));
await measure('short-pipeline', 4000, async (count) => {
  for (let i = 0; i < count; i++) await relay({}, 3, true);
});

await measure('for-await', 500_000, async (count) => {
  let sum = 0;
  for await (const one of repeat(1, count, true)) sum += one;
  check(sum, count);
});

await measure('lines', 500_000, async (count) => {
  const input = repeat(Buffer.from('one line of a log file, about this long\n'.repeat(1000)), count / 1000);
  let lines = 0;
  for await (const line of createInterface({ input })) lines += line.length > 0;
  check(lines, count);
});
