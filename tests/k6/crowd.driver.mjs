// More users are blocked at once than vm.max_map_count would allow if each stack were a mapping with a guard.
import assert from 'node:assert/strict';
import { runScript } from './fixtures/run-script.mjs';

const USERS = 34_000;

const { metrics } = await runScript({
  'test.js': `
    import { check, sleep } from 'k6';
    import exec from 'k6/execution';
    export const options = { scenarios: { all: { executor: 'per-vu-iterations', vus: ${USERS}, iterations: 1 } } };
    const haveAllBegun = ({ instance }) => instance.iterationsCompleted > 0 || instance.vusActive === ${USERS};
    export default function () {
      const own = { id: __VU, text: 'user ' + __VU };
      while (!haveAllBegun(exec)) sleep(2);
      check(own, { kept: ({ id, text }) => id === __VU && text === 'user ' + id });
    }`,
});
assert.deepEqual([metrics.checks.passes, metrics.checks.fails], [USERS, 0]);
