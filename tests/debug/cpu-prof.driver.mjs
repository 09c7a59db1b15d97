import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { run, start, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'burn.mjs': `
    export function burn() {
      const used = () => Object.values(process.threadCpuUsage()).reduce((a, b) => a + b);
      for (const until = used() + 40_000; used() < until; ) for (let i = 0; i < 1e5; i++);
    }`,
  'worker.mjs': `
    import { burn } from './burn.mjs';
    burn();
    postMessage(0);
    if (name === 'closes') close();
    if (name === 'waits') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    if (name === 'spins' || name === 'terminated') for (;;);`,
  'main.mjs': `
    import { burn } from './burn.mjs';
    for (const name of process.argv.slice(3)) {
      const worker = new Worker(new URL('./worker.mjs', import.meta.url), { type: 'module', name });
      await new Promise((resolve) => { worker.onmessage = resolve; });
      if (name === 'terminated') worker.terminate();
    }
    process.chdir('/');
    burn();
    if (process.argv[2] === 'exit') process.exit(5);
    console.log('now');
    setInterval(() => {}, 1000);`,
});

/** The agents that have a profile in the folder. Each must show the work. */
function profiled(folder) {
  return readdirSync(join(cwd, folder))
    .filter((name) => name.endsWith('.cpuprofile'))
    .sort()
    .map((name) => {
      const { nodes, samples, timeDeltas } = JSON.parse(readFileSync(join(cwd, folder, name), 'utf8'));
      assert.equal(samples.length, timeDeltas.length);
      assert.ok(
        nodes.some(({ callFrame }) => callFrame.functionName === 'burn' && callFrame.url.endsWith('/burn.mjs')),
        name,
      );
      return name.match(/^heddle\.\d+\.(.*)\.cpuprofile$/)[1];
    });
}

const fates = ['closes', 'terminated', 'idles', 'waits', 'spins'];
const { status, stderr } = await run(['--cpu-prof', '--cpu-prof-dir', 'a/b c', 'main.mjs', 'exit', ...fates], { cwd });
assert.deepEqual([status, stderr], [5, '']);
assert.deepEqual(profiled('a/b c'), ['0.main', ...fates.map((_, i) => `${i + 1}.dedicated`)]);

const heddle = start(['--cpu-prof', 'main.mjs', 'stay', 'spins'], { cwd });
await heddle.waitFor(/now/);
assert.equal((await heddle.stop('SIGINT')).signal, 'SIGINT');
assert.deepEqual(profiled('.'), ['0.main', '1.dedicated']);

// A worker that V8 cannot unwind still ends alone.
const glutton = `new (require('worker_threads').Worker)('"x".repeat(2 ** 28).split("")', { eval: true })
  .on('error', ({ code }) => console.log(code))`;
const starved = await run(['eval', '--cpu-prof-dir', 'starved', glutton], { cwd });
assert.deepEqual([starved.status, starved.stdout], [0, 'ERR_WORKER_OUT_OF_MEMORY\n']);
assert.match(starved.stderr, /no CPU profile of thread 1.*out of memory/);

assert.match((await run(['types', '--cpu-prof'])).stderr, /runs no program/);
assert.match(
  (await run(['--cpu-prof-dir', 'main.mjs/x', 'main.mjs'], { cwd })).stderr,
  /cannot write profiles to main\.mjs\/x/,
);
