import assert from 'node:assert/strict';
import { collect, collectUntil } from '../support/workers.mjs';

const source = new AbortController();
const target = new EventTarget();
const log = [];
target.addEventListener('ping', () => log.push('ping'), { signal: source.signal });
target.addEventListener('ping', () => log.push('capture'), { capture: true, once: true });
target.dispatchEvent(new Event('ping'));

// A combined signal is kept while it has a listener, and only then.
AbortSignal.any([source.signal]).onabort = ({ target: { reason } }) => log.push(reason);
let isCollected = false;
const registry = new FinalizationRegistry(() => {
  isCollected = true;
});
registry.register(AbortSignal.any([source.signal]), 0);
await collectUntil(() => isCollected);
await collect();

source.abort('stop');
target.dispatchEvent(new Event('ping'));
assert.deepEqual(log, ['capture', 'ping', 'stop']);
assert.ok(registry);
