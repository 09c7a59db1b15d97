// Timers fire by deadline and then by creation, never early, whatever is cleared or refreshed meanwhile.
import assert from 'node:assert/strict';
import { seeded } from '../support/random.mjs';

const { below, chance, pick } = seeded(2);
const timers = [];
const fired = [];
function arm(timer, start) {
  timer.earliest = performance.now() + timer.delay;
  start();
  timer.latest = performance.now() + timer.delay;
}
for (let i = 0; i < 3000; i++) {
  const timer = { delay: 1 + below(40), runs: 0 };
  arm(timer, () => {
    timer.handle = setTimeout(
      () => fired.push(Object.assign(timer, { at: performance.now(), runs: timer.runs + 1 })),
      timer.delay,
    );
  });
  timers.push(timer);
  const other = pick(timers);
  if (chance(0.3)) {
    clearTimeout(chance(0.5) ? other.handle : +other.handle);
    other.isCleared = true;
  } else if (chance(0.4)) {
    arm(other, () => other.handle.refresh());
  }
}
process.on('exit', () => {
  for (const timer of timers) assert.equal(timer.runs, timer.isCleared ? 0 : 1);
  fired.forEach((timer, i) => {
    assert.ok(timer.at >= timer.earliest, 'early');
    assert.ok(i === 0 || fired[i - 1].earliest <= timer.latest, 'out of order');
  });
});
