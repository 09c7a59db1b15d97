// NestJS listens for the signals of faults. It hears those that are sent, and WebAssembly keeps its traps.
import assert from 'node:assert/strict';
import { once } from 'node:events';

// One page of memory, and a function `f` that loads from the address that it is given.
const bytes = '0061736d0100000001060160017f017f030201000503010001070501016600000a0901070020002802000b';
const { f } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(bytes, 'hex'))).exports;

const keepAlive = setInterval(() => {}, 1000);
for (const name of ['SIGSEGV', 'SIGBUS', 'SIGFPE', 'SIGILL', 'SIGSEGV']) {
  const heard = once(process, name);
  assert.throws(() => f(1 << 20), WebAssembly.RuntimeError);
  process.kill(process.pid, name);
  assert.equal((await heard)[0], name);
  assert.throws(() => f(1 << 20), WebAssembly.RuntimeError);
}
clearInterval(keepAlive);
