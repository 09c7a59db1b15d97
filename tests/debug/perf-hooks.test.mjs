import assert from 'node:assert/strict';
import { PerformanceObserver, createHistogram, monitorEventLoopDelay, performance } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';

assert.equal(performance, globalThis.performance);

const histogram = createHistogram();
for (let value = 1; value <= 100; value++) histogram.record(value);
assert.deepEqual([histogram.min, histogram.mean, histogram.percentile(90), histogram.max], [1, 50.5, 90, 100]);
histogram.record(123_456_789n);
assert.ok(Math.abs(histogram.max / 123_456_789 - 1) < 0.001);
assert.throws(() => histogram.record(0), { code: 'ERR_OUT_OF_RANGE' });

const observed = new Promise((resolve) => new PerformanceObserver(resolve).observe({ entryTypes: ['measure'] }));
performance.mark('start', { startTime: 5 });
performance.measure('span', { start: 'start', duration: 10, detail: { id: 1 } });
const [span] = (await observed).getEntries();
assert.deepEqual([span.name, span.startTime, span.duration, span.detail], ['span', 5, 10, { id: 1 }]);
assert.throws(() => performance.measure('span', 'missing'), { name: 'SyntaxError' });

const delay = monitorEventLoopDelay({ resolution: 1 });
const before = performance.eventLoopUtilization();
delay.enable();
await setTimeout(30);
for (const until = performance.now() + 20; performance.now() < until;);
await setTimeout(5);
delay.disable();
assert.ok(delay.max >= 19e6, `${delay.max} ns`);
const { active, utilization } = performance.eventLoopUtilization(before);
assert.ok(active >= 19 && utilization <= 1);
