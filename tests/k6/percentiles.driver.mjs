// As in k6 1.2.3, a percentile lies between the two nearest samples.
import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';
import { isRealK6, runScript } from './fixtures/run-script.mjs';

const { status, stderr, metrics, read } = await runScript(
  {
    'test.js': `import { Trend } from 'k6/metrics';
      const [few, signed, one] = ['few', 'signed', 'one'].map((name) => new Trend(name));
      export const options = { thresholds: { few: ['med==2.5', 'p(75)<4'], 'few{odd:1}': ['med==2'] } };
      export default function () {
        for (const value of [4, 1, 3, 2]) few.add(value, { odd: value % 2 });
        for (const value of [-10, 30]) signed.add(value);
        one.add(7);
      }`,
  },
  '--summary-trend-stats=min,p(25),med,max',
  ...(isRealK6 ? [] : ['--json', 'result.json']),
);
assert.equal(status, 0, stderr);
const figures = (name) => ['min', 'p(25)', 'med', 'max'].map((statistic) => metrics[name][statistic]);
assert.deepEqual(['few', 'signed', 'one'].map(figures), [
  [1, 1.75, 2.5, 4],
  [-10, 0, 10, 30],
  [7, 7, 7, 7],
]);

if (!isRealK6) {
  const report = await run(['report', 'result.json'], { cwd: tempFolder({ 'result.json': read('result.json') }) });
  assert.equal(report.status, 0, report.stdout);
}
