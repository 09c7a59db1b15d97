// Timers as programs use them: as time-outs that are cleared or refreshed, and with delays of all kinds.
import { check, measure } from '../workloads/harness.mjs';

const never = () => check('fired', 'cleared');

await measure('set and clear', 2_000_000, (count) => {
  for (let i = 0; i < count; i++) clearTimeout(setTimeout(never, 1000));
});

await measure('1,000 at a time', 2_000_000, (count) => {
  const timers = [];
  for (let i = 0; i < count; i++) {
    clearTimeout(timers[i % 1000]);
    timers[i % 1000] = setTimeout(never, 1000);
  }
  timers.forEach((timer) => clearTimeout(timer));
});

await measure(
  '50 delays',
  200_000,
  (count) =>
    new Promise((done) => {
      let left = count;
      const fire = () => --left || done();
      for (let i = 0; i < count; i++) setTimeout(fire, (i * 7919) % 50);
    }),
);

await measure('a delay for each', 200_000, (count) => {
  Array.from({ length: count }, (_, i) => setTimeout(never, 1000 + ((i * 7919) % 1e6))).forEach((timer) =>
    clearTimeout(timer),
  );
});
