// `script` gives the shell a terminal.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'raw.mjs': `const listener = () => {};
    process.on('SIGTERM', listener);
    process.stdin.setRawMode(true);
    process.off('SIGTERM', listener);
    process.kill(process.pid, process.argv[2]);
    setInterval(() => {}, 1000);`,
});
for (const [signal, status] of [
  ['SIGTERM', 143],
  ['SIGHUP', 129],
]) {
  const command = `"$HEDDLE" raw.mjs ${signal}; echo status $?; stty -a`;
  const { stdout } = spawn('script', ['-qc', command, '/dev/null'], { cwd, timeout: 20_000 });
  const output = (await stdout.toArray()).join('');
  assert.match(output, new RegExp(`status ${status}`));
  assert.match(output, /\sicanon/);
}
