import assert from 'node:assert/strict';

const next = (worker) =>
  new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
  });
const script = URL.createObjectURL(
  new Blob([
    `
  onmessage = ({ data: blobs }) => postMessage({
    tail: new FileReaderSync().readAsText(blobs.at(-1).slice(-2)),
    blob: new Blob([new Uint8Array(100_000).fill(122)]),
    url: URL.createObjectURL(new Blob(['from the worker'])),
  });
`,
  ]),
);
const worker = new Worker(script);
URL.revokeObjectURL(script);
await assert.rejects(fetch(script), /revoked/);

// Copies of these would take 2 GiB.
const large = new Blob([new Uint8Array(32 << 20).fill(97), 'ok']);
const before = process.memoryUsage().rss;
worker.postMessage(Array.from({ length: 64 }, (_, start) => large.slice(start)));
const { tail, blob, url } = await next(worker);
assert.equal(tail, 'ok');
assert.ok(process.memoryUsage().rss - before < large.size);

const part = await fetch(url, { headers: { range: 'bytes=-6' } });
assert.deepEqual([part.status, await part.text()], [206, 'worker']);

// The worker's URLs end with it, and its blobs do not.
worker.terminate();
while (
  await fetch(url).then(
    () => true,
    () => false,
  )
)
  await new Promise((resolve) => setTimeout(resolve, 5));
assert.equal(await blob.text(), 'z'.repeat(100_000));
