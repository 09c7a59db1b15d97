import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';

const run = (source) => spawnSync(process.execPath, ['-e', source], { encoding: 'utf8' });

assert.equal(run(`process.execve('/bin/sh', ['sh', '-c', 'printf %s "$A"'], { A: 'a b' })`).stdout, 'a b');
assert.throws(() => process.execve('/no/such/program'), { code: 'ENOENT' });
assert.equal(run(`process.setUncaughtExceptionCaptureCallback(console.log); throw 'caught'`).stdout, 'caught\n');
assert.equal(run(`process.on('uncaughtException', () => { throw 2 }); throw 1`).status, 7);
assert.equal(run(`process.finalization.register(globalThis, (_, event) => console.log(event))`).stdout, 'exit\n');

process.seteuid(process.geteuid());
assert.throws(() => process.setuid('no such user'), { code: 'ERR_UNKNOWN_CREDENTIAL' });
assert.match(process.report.getReport().header.glibcVersionRuntime, /^2\.\d+/);
assert.equal(process.binding('constants').fs.O_RDONLY, 0);

const timer = setTimeout(assert.fail, 60_000);
assert.ok(process.getActiveResourcesInfo().includes('Timeout'));
process.unref(timer);
assert.ok(!process.getActiveResourcesInfo().includes('Timeout'));
