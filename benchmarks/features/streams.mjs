// Web streams within one agent. An operation is one chunk, except in `short`, where it is a whole stream.
import { check, measure } from '../workloads/harness.mjs';

function source(count, make = (index) => index, type = undefined) {
  let index = 0;
  return new ReadableStream({ type, pull: (out) => (index < count ? out.enqueue(make(index++)) : out.close()) });
}

async function drain(stream) {
  let count = 0;
  for (const reader = stream.getReader(); !(await reader.read()).done;) count++;
  return count;
}

async function pipe(stream) {
  let count = 0;
  await stream.pipeTo(new WritableStream({ write: () => void count++ }));
  return count;
}

const passOn = () => new TransformStream({ transform: (chunk, out) => out.enqueue(chunk) });

await measure('read', 200000, async (count) => check(await drain(source(count)), count));
await measure('iterate', 200000, async (count) => {
  let seen = 0;
  for await (const _chunk of source(count)) seen++;
  check(seen, count);
});
await measure('write', 200000, async (count) => {
  let seen = 0;
  const writer = new WritableStream({ write: () => void seen++ }).getWriter();
  for (let index = 0; index < count; index++) await writer.write(index);
  check(seen, count);
});
await measure('pipe', 100000, async (count) => check(await pipe(source(count)), count));
await measure('transform', 50000, async (count) => check(await pipe(source(count).pipeThrough(passOn())), count));
await measure('tee', 50000, async (count) => check((await Promise.all(source(count).tee().map(drain)))[1], count));
await measure('short', 10000, async (count) => {
  for (let index = 0; index < count; index++) check(await drain(source(2)), 2);
});
for (const [name, size, operations] of [
  ['small', 64, 30000],
  ['large', 65536, 3000],
]) {
  await measure(`bytes ${name}`, operations, async (count) => {
    check(await drain(source(count, () => new Uint8Array(size), 'bytes')), count);
  });
  await measure(`text ${name}`, operations / 3, async (count) => {
    const text = 'x'.repeat(size);
    const encoded = source(count, () => text).pipeThrough(new TextEncoderStream());
    check(await drain(encoded.pipeThrough(new TextDecoderStream())), count);
  });
}
await measure('byob', 20000, async (count) => {
  const reader = new ReadableStream({ type: 'bytes', pull: (out) => out.byobRequest.respond(4096) }).getReader({
    mode: 'byob',
  });
  let view = new Uint8Array(4096);
  for (let index = 0; index < count; index++) view = (await reader.read(view)).value;
  check(view.length, 4096);
});
