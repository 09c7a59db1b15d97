import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { fileURLToPath } from 'node:url';

assert.equal(`${process}`, '[object process]');
assert.ok(process instanceof EventEmitter);
assert.equal(process.release.name, 'node');
assert.equal(process.version, `v${process.versions.node}`);
assert.deepEqual(process.argv, [process.execPath, fileURLToPath(import.meta.url)]);
assert.equal(process.getBuiltinModule('node:events'), EventEmitter);
assert.equal(process.getBuiltinModule('internal/errors'), undefined);
assert.equal(process.connected, undefined);

process.env.NUMBER = 1;
assert.equal(process.env.NUMBER, '1');
assert.ok('NUMBER' in process.env && Object.hasOwn(process.env, 'NUMBER'));
assert.equal({ ...process.env }.NUMBER, '1');
assert.equal(structuredClone([process.env])[0].NUMBER, '1');
delete process.env.NUMBER;
assert.equal(process.env.NUMBER, undefined);
assert.equal(typeof process.env.hasOwnProperty, 'function');
assert.throws(() => (process.env[Symbol()] = ''), TypeError);
process.env.TZ = 'Asia/Seoul';
assert.equal(new Date(0).getHours(), 9);

process.exitCode = '3';
assert.equal(process.exitCode, 3);
assert.throws(() => (process.exitCode = 1.5), { code: 'ERR_OUT_OF_RANGE' });
assert.throws(() => process.exit({}), { code: 'ERR_INVALID_ARG_TYPE' });
process.exitCode = undefined;

process.chdir('/');
assert.equal(process.cwd(), '/');
assert.throws(() => process.chdir('/no/such/folder'), { code: 'ENOENT', syscall: 'chdir' });
const mask = process.umask('027');
assert.deepEqual([process.umask(), process.umask(mask)], [0o27, 0o27]);

const [seconds, nanoseconds] = process.hrtime(process.hrtime());
assert.ok(seconds >= 0 && nanoseconds >= 0 && nanoseconds < 1e9);
assert.ok(Math.abs(Number(process.hrtime.bigint()) / 1e9 - process.hrtime()[0]) < 30);
assert.ok(process.uptime() > 0 && process.uptime() < 60);
assert.ok(process.cpuUsage(process.cpuUsage()).user >= 0);
const { rss, heapTotal, heapUsed } = process.memoryUsage();
assert.ok(rss > heapUsed && heapTotal >= heapUsed && heapUsed > 0 && process.memoryUsage.rss() > 0);
assert.ok(process.resourceUsage().maxRSS > 0);

assert.equal(process.kill(process.pid, 0), true);
assert.throws(() => process.kill(process.pid, 'SIGNOPE'), { code: 'ERR_UNKNOWN_SIGNAL' });

process.emitWarning('careful', { type: 'TestWarning', code: 'T1' });
const [warning] = await once(process, 'warning');
assert.deepEqual([warning.name, warning.code, warning.message], ['TestWarning', 'T1', 'careful']);

// Optimised code reads the clock by another way.
for (let i = 0, last = process.hrtime.bigint(); i < 300_000; i++) {
  const reading = process.hrtime.bigint();
  assert.ok(typeof reading === 'bigint' && reading >= last && reading - last < 30_000_000_000n);
  last = reading;
}
