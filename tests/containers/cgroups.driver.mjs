// heddle follows a container's limits. Files mounted over the kernel's stand in for each version of cgroups.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { HEDDLE, tempFolder, unshare } from './fixtures/unshare.mjs';

const MEMORY = 256 * 2 ** 20;
const VERSIONS = {
  v1: {
    membership: '2:cpu:/\n1:memory:/\n',
    'groups/cpu/cpu.cfs_quota_us': '100000\n',
    'groups/cpu/cpu.cfs_period_us': '100000\n',
    'groups/memory/memory.limit_in_bytes': `${MEMORY}\n`,
  },
  v2: {
    membership: '0::/\n',
    'groups/cgroup.controllers': 'cpu memory\n',
    'groups/cpu.max': '150000 100000\n',
    'groups/memory.max': `${MEMORY}\n`,
  },
};
const MOUNT = 'mount --bind groups /sys/fs/cgroup && mount --bind membership /proc/$$/cgroup && exec "$@"';

async function outputOf(fixture, files) {
  const script = fileURLToPath(new URL(`fixtures/${fixture}`, import.meta.url));
  const { ended } = unshare(['--mount', 'sh', '-c', MOUNT, 'sh', HEDDLE, script], { cwd: tempFolder(files) });
  const { status, stdout, stderr } = await ended;
  assert.equal(status, 0, stderr);
  return stdout;
}

for (const [version, files] of Object.entries(VERSIONS)) {
  const { cores, memory, heap } = JSON.parse(await outputOf('limits.mjs', files));
  assert.deepEqual({ version, cores, memory }, { version, cores: 1, memory: MEMORY });
  assert.ok(heap >= MEMORY / 2 && heap < MEMORY * 0.6, `${version}: a heap of ${heap}`);
}

assert.equal(await outputOf('crowd.mjs', VERSIONS.v2), 'ERR_WORKER_OUT_OF_MEMORY 100\n');
