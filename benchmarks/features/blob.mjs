import { measure, check } from '../workloads/harness.mjs';

await measure('small text', 20_000, async (count) => {
  for (let i = 0; i < count; i++) check((await new Blob(['hello ', `${i & 7}`]).text()).length, 7);
});

const small = new Uint8Array(200);
await measure('small bytes', 20_000, async (count) => {
  for (let i = 0; i < count; i++) check((await new Blob([small]).slice(100).arrayBuffer()).byteLength, 100);
});

const large = new Uint8Array(4 << 20).fill(97);
await measure('4 MB bytes', 50, async (count) => {
  for (let i = 0; i < count; i++) check((await new Blob([large]).arrayBuffer()).byteLength, large.length);
});

const blob = new Blob([large]);
await measure('4 MB stream', 50, async (count) => {
  let size = 0;
  for (let i = 0; i < count; i++) for await (const chunk of blob.stream()) size += chunk.length;
  check(size, count * large.length);
});

await measure('4 MB clone', 200, (count) => {
  for (let i = 0; i < count; i++) check(structuredClone(blob).size, large.length);
});
