import { measure, check } from '../workloads/harness.mjs';

const fields = { 'Content-Type': 'application/json', Accept: '*/*', Authorization: 'Bearer 0123456789', 'X-Id': '7' };
await measure('headers', 100_000, (count) => {
  for (let i = 0; i < count; i++) {
    const headers = new Headers(fields);
    headers.set('X-Trace', 'on');
    check(headers.get('x-id'), '7');
  }
});

await measure('request', 30_000, async (count) => {
  for (let i = 0; i < count; i++) {
    const request = new Request('https://example.com/items', { method: 'POST', headers: fields, body: '{"id":7}' });
    check((await request.json()).id, 7);
  }
});

await measure('response', 30_000, async (count) => {
  for (let i = 0; i < count; i++) check((await Response.json({ id: i }).json()).id, i);
});

const large = new Uint8Array(4 << 20).fill(97);
await measure('4 MB response', 40, async (count) => {
  for (let i = 0; i < count; i++) check((await new Response(large).text()).length, large.length);
});

for (const [name, operations, size] of [
  ['small form', 1500, 100],
  ['1 MB form', 40, 1 << 20],
]) {
  const form = new FormData();
  form.append('title', 'A picture');
  form.append('file', new Blob([large.subarray(0, size)]), 'picture.png');
  await measure(name, operations, async (count) => {
    for (let i = 0; i < count; i++) check((await new Response(form).formData()).get('file').size, size);
  });
}
