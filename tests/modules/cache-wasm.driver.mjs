// Optimized WebAssembly serves later runs, and later workers.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { project } from './fixtures/cache.mjs';

const SOURCES = {
  // Its function `f` gives a constant, or traps for 0. Padding on both sides makes two versions look alike.
  'module.mjs': `
    const padding = [0, 0x88, 0x27, ...new Uint8Array(5000)];
    export const bytes = Uint8Array.from([
      0, 97, 115, 109, 1, 0, 0, 0, ...padding, 1, 6, 1, 96, 1, 127, 1, 127, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0,
      10, 9, 1, 7, 0, 65, Number(process.env.CONSTANT ?? 7), 32, 0, 110, 11, ...padding,
    ]);
    export function use(module) {
      const { f } = new WebAssembly.Instance(module).exports;
      const wasOptimized = %IsTurboFanFunction(f);
      %WasmTierUpFunction(f);
      try { f(0); } catch (error) { return [wasOptimized, f(1), error.stack.split('\\n', 2)].join(' '); }
    }`,
  'worker.mjs': `
    import { bytes, use } from './module.mjs';
    console.log(use(new WebAssembly.Module(bytes)));`,
  'main.mjs': `
    import { Worker } from 'node:worker_threads';
    import { once } from 'node:events';
    import { bytes, use } from './module.mjs';
    const response = () => new Response(bytes, { headers: { 'content-type': 'application/wasm' } });
    const ways = {
      constructor: () => new WebAssembly.Module(bytes),
      compile: () => WebAssembly.compile(bytes),
      instantiate: async () => (await WebAssembly.instantiate(bytes)).module,
      compileStreaming: () => WebAssembly.compileStreaming(response()),
      instantiateStreaming: async () => (await WebAssembly.instantiateStreaming(response())).module,
      together: async () => (await Promise.all([ways.compile(), ways.compile(), ways.constructor()]))[0],
      options: () => WebAssembly.compile(bytes, { builtins: ['js-string'] }),
      invalid: () => WebAssembly.compile(bytes.with(5040, 0xff)),
    };
    const { WAY = 'constructor' } = process.env;
    if (WAY !== 'workers') console.log(use(await ways[WAY]()));
    // A worker with other limits has an isolate of its own.
    else for (const stackSizeMb of [4, 5]) await once(new Worker('./worker.mjs', { resourceLimits: { stackSizeMb } }), 'exit');`,
};

function wasmProject() {
  const { run, ...rest } = project(SOURCES);
  return { ...rest, run: async (env) => await run({ env, args: ['--v8-flags=--allow-natives-syntax'] }) };
}

test('each way of compiling saves and restores', async () => {
  const { run, clear } = wasmProject();
  const { stdout: plain } = await run({ HEDDLE_CACHE: 'off' });
  assert.match(plain, /^false 7 RuntimeError: divide by zero/);
  for (const WAY of ['constructor', 'compile', 'instantiate', 'compileStreaming', 'instantiateStreaming', 'together']) {
    clear();
    assert.equal((await run({ WAY })).stdout, plain, WAY);
    assert.equal((await run({ WAY })).stdout, plain.replace('false', 'true'), WAY);
  }
});

test('other bytes, other options or a damaged file are compiled anew', async () => {
  const { run, files } = wasmProject();
  await run();
  assert.match((await run({ CONSTANT: '9' })).stdout, /^false 9 /);
  await run();
  assert.match((await run({ WAY: 'invalid' })).stderr, /CompileError/);
  const [path] = Object.keys(files());
  const whole = readFileSync(path);
  writeFileSync(path, whole.with(-20, whole.at(-20) ^ 1));
  assert.match((await run()).stdout, /^false 7 /);
  assert.match((await run({ WAY: 'options' })).stdout, /^false 7 /);
});

test('a worker uses what an earlier one has compiled, also without the disk', async () => {
  const { stdout } = await wasmProject().run({ WAY: 'workers', HEDDLE_CACHE: 'off' });
  assert.match(stdout, /^false 7 .*\ntrue 7 /);
});
