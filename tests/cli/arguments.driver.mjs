// Flags go before or after a command, and everything after the program is its own.
import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({ 'main.mjs': 'console.log(typeof gc, ...process.argv.slice(2))' });
const FLAG = '--v8-flags=--expose-gc';

for (const [args, expected] of [
  [[FLAG, 'main.mjs'], 'function'],
  [[FLAG, 'run', 'main.mjs'], 'function'],
  [['run', FLAG, 'main.mjs', 'run'], 'function run'],
  [['main.mjs', 'serve', '--help', FLAG], `undefined serve --help ${FLAG}`],
  [['main.mjs', 'help'], 'undefined help'],
]) {
  assert.deepEqual(await run(args, { cwd }), { status: 0, signal: null, stdout: `${expected}\n`, stderr: '' });
}
