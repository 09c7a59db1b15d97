// A worker of a Node program ends when the program would. Clients wait for its replacement.
import assert from 'node:assert/strict';
import { Agent } from 'node:http';
import { fixture, request, serve } from './fixtures/support.mjs';

{
  const { origin, waitFor, stop } = await serve(fixture('node-app.cjs'), '--workers 1 --spin-limit 2');
  for (const [path, logged] of [
    ['throw', /thrown in a handler[^]*exited with 1; replacing it/],
    ['reject', /nobody caught this[^]*exited with 1; replacing it/],
    ['close', /exited with 0; replacing it/],
    ['spin', /was blocked for over 2 s; replacing it/],
  ]) {
    const before = await request(`${origin}/worker`);
    await request(`${origin}/${path}`).catch((error) => assert.equal(error.code, 'ECONNRESET'));
    await waitFor(logged, 'stderr');
    assert.notEqual((await request(`${origin}/worker`)).text, before.text);
  }
  assert.equal((await stop()).status, 0);
}

const { origin, stop } = await serve(fixture('node-app.cjs'), '--workers 3');
const agent = new Agent({ keepAlive: true });
const counts = new Map();
for (const { text } of await Promise.all(Array.from({ length: 90 }, () => request(`${origin}/worker`, agent)))) {
  counts.set(text, (counts.get(text) ?? 0) + 1);
}
// Exact on an idle machine. A worker that the system keeps waiting is passed over.
assert.ok(counts.size === 3 && Math.min(...counts.values()) >= 10, [...counts.values()].join());
// The idle connections do not hold up the drain.
assert.equal((await stop()).stderr, '');
