// A long list of listeners behaves as a short one does, and 100,000 of them do not take quadratic time.
import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';

let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

const { port1: port } = new MessageChannel();
let heard = [];
const callbacks = Array.from({ length: 60 }, (_, id) => () => heard.push(id));
/** What the port should have, in the order of adding. */
let model = [];
for (let step = 0; step < 20_000; step++) {
  const [id, capture, once] = [below(60), below(4) === 0, below(8) === 0];
  const isSame = (entry) => entry.id === id && entry.capture === capture;
  // The list grows and shrinks in turn.
  if (below(10) < (step % 1000 < 500 ? 8 : 1)) {
    port.addEventListener('tick', callbacks[id], { capture, once });
    if (!model.some(isSame)) model.push({ id, capture, once });
  } else {
    port.removeEventListener('tick', callbacks[id], { capture });
    model = model.filter((entry) => !isSame(entry));
  }
  assert.equal(port.listenerCount('tick'), model.length);
  if (below(40) !== 0) continue;
  heard = [];
  port.dispatchEvent(new Event('tick'));
  assert.deepEqual(
    heard,
    model.toSorted((a, b) => b.capture - a.capture).map((entry) => entry.id),
  );
  model = model.filter((entry) => !entry.once);
}

const [target, controller] = [new EventTarget(), new AbortController()];
let calls = 0;
for (let i = 0; i < 100_000; i++)
  target.addEventListener('tick', () => calls++, { once: i % 4 === 0, signal: controller.signal });
target.dispatchEvent(new Event('tick'));
assert.deepEqual([calls, getEventListeners(target, 'tick').length], [100_000, 75_000]);
controller.abort();
assert.equal(getEventListeners(target, 'tick').length, 0);
