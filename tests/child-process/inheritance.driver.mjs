// A child starts as if from a shell: nothing that heddle opened, inherited, ignored or raised reaches it.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { HEDDLE } from '../support/driver.mjs';

const source = `
  const run = (file, ...args) => child_process.execFileSync(file, args, { encoding: 'utf8' });
  const cores = (status) => status.match(/^Cpus_allowed:.*/m)[0];
  fs.openSync('/dev/null');
  process.on('SIGUSR2', () => {});
  net.createServer().listen(0, '127.0.0.1').unref();
  const status = run('cat', '/proc/self/status');
  console.log(JSON.stringify({
    descriptors: run('ls', '/proc/self/fd').split(/\\s/).filter(Boolean),
    signals: status.match(/^Sig(Blk|Ign):.*/gm).map((line) => parseInt(line.slice(8), 16)),
    hasOurCores: cores(status) === cores(fs.readFileSync('/proc/self/status', 'utf8')),
    limit: run('sh', '-c', 'ulimit -Sn').trim(),
    status: child_process.spawnSync('sh', ['-c', 'exit 7']).status,
  }));`;
const launcher = 'ulimit -Sn 300; trap "" HUP CHLD; exec "$0" -e "$1" 7</dev/null';
const { stdout, stderr } = spawnSync('bash', ['-c', launcher, HEDDLE, source], { encoding: 'utf8' });
assert.equal(stderr, '');
// `ls` opens the fourth itself.
const expected = { descriptors: ['0', '1', '2', '3'], signals: [0, 0], hasOurCores: true, limit: '300', status: 7 };
assert.deepEqual(JSON.parse(stdout), expected);
