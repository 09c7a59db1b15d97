// A worker that spins, runs out of memory or exits is replaced. Its requests get a 503 and the others carry on.
import assert from 'node:assert/strict';
import { fixture, request, serve } from './fixtures/support.mjs';

const UNAVAILABLE = { status: 503, text: 'Service Unavailable' };

const pair = await serve(fixture('app.mjs'), '--workers 2 --spin-limit 1');
const spinning = request(`${pair.origin}/spin`);
await pair.waitFor(/spinning/);
const meanwhile = await Promise.all(Array.from({ length: 6 }, () => request(`${pair.origin}/worker`)));
assert.ok(meanwhile.every(({ status }) => status === 200));
assert.deepEqual(await spinning, UNAVAILABLE);
await pair.waitFor(/blocked for over 1 s/, 'stderr');

const single = await serve(fixture('app.mjs'), '--workers 1 --max-memory 32');
for (const [path, logged] of [
  ['hoard', /out of memory/],
  ['exit', /exited with 3/],
]) {
  const before = await request(`${single.origin}/worker`);
  assert.deepEqual(await request(`${single.origin}/${path}`), UNAVAILABLE);
  const after = await request(`${single.origin}/worker`);
  assert.equal(after.status, 200);
  assert.notEqual(after.text, before.text);
  await single.waitFor(logged, 'stderr');
}

for (const { status } of await Promise.all([pair.stop(), single.stop()])) assert.equal(status, 0);
