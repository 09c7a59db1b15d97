import assert from 'node:assert/strict';
import { Agent } from 'node:http';
import { fixture, request, serve } from './fixtures/support.mjs';

const { origin, stop } = await serve(fixture('app.mjs'), '--workers 3');
const agent = new Agent({ keepAlive: true });
const counts = new Map();
for (const { text } of await Promise.all(Array.from({ length: 90 }, () => request(`${origin}/worker`, agent)))) {
  counts.set(text, (counts.get(text) ?? 0) + 1);
}
agent.destroy();
// Exact on an idle machine. A worker that the system keeps waiting is passed over.
assert.ok(counts.size === 3 && Math.min(...counts.values()) >= 10, [...counts.values()].join());
await stop();
