import assert from 'node:assert/strict';
import { run } from '../support/driver.mjs';

for (const policy of ['rr', 'none']) {
  const { stdout, stderr } = await run(['fixtures/cluster.mjs'], { env: { NODE_CLUSTER_SCHED_POLICY: policy } });
  assert.deepEqual({ stdout, stderr }, { stdout: 'done\n', stderr: '' });
}
