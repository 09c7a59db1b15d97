import assert from 'node:assert/strict';
import constants from 'node:constants';
import os from 'node:os';
import tty from 'node:tty';

assert.equal(os.availableParallelism(), navigator.hardwareConcurrency);
assert.ok(os.cpus().length >= os.availableParallelism());
assert.ok(os.cpus().every(({ model, times }) => model !== '' && times.user + times.idle > 0));
assert.ok(os.freemem() > 0 && os.totalmem() > os.freemem() && os.uptime() > 0);
assert.deepEqual(os.loadavg().map(Number.isFinite), [true, true, true]);
assert.equal(os.type().toLowerCase(), os.platform());
assert.ok(
  Object.values(os.networkInterfaces())
    .flat()
    .some(({ cidr, internal }) => cidr === '127.0.0.1/8' && internal),
);

Object.assign(process.env, { TMPDIR: '/some/where/', HOME: '/home/someone' });
assert.deepEqual([os.tmpdir(), os.homedir()], ['/some/where', '/home/someone']);
os.setPriority(19);
assert.equal(os.getPriority(), 19);
assert.deepEqual([os.constants.signals.SIGKILL, constants.ENOENT, constants.O_RDWR], [9, 2, 2]);

assert.deepEqual([-1, 1.5, '1', 9999].map(tty.isatty), [false, false, false, false]);
const { getColorDepth } = tty.WriteStream.prototype;
assert.deepEqual(
  [{ TERM: 'xterm-256color' }, { TERM: 'xterm', NO_COLOR: '1' }, { FORCE_COLOR: '3' }].map(getColorDepth),
  [8, 1, 24],
);
