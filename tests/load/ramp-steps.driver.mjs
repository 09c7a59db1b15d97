// A ramp sleeps from one step to the next, so the number of users must not change in between.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

// The arithmetic is tested without a clock, which a busy machine would disturb.
const module = {};
new Function('module', readFileSync(new URL('../../js/heddle/load/schedule.js', import.meta.url), 'utf8'))(module);
const stages = [
  [1000, 3],
  [0, 7],
  [505, 7],
  [3, 9],
  [997, 0],
].map(([duration, target]) => ({ duration, target }));
const ramp = new module.exports.Ramp(0, stages);
const usersAt = (time) => [ramp.stepAt(time), Math.round(ramp.levelAt(time))];
const TINY = 1e-6;
let steps = 0;
for (let time = 0; time < 2505; steps++) {
  const next = ramp.nextStepAfter(time + TINY);
  assert.ok(next > time);
  assert.deepEqual(usersAt(next - TINY), usersAt(time + TINY), `from ${time} to ${next}`);
  time = next;
}
// Two for each user that comes or goes on a slope, and one for the level stage.
assert.equal(steps, 2 * (3 + 2 + 9) + 1);
