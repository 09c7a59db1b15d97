// Where the disk cache is, who may write it, and what damage costs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { HEDDLE } from '../support/driver.mjs';
import { manyFunctions, project } from './fixtures/cache.mjs';

const SOURCES = {
  'main.mjs': `import many from './many.cjs'; import one from './one.ts'; console.log(many.map((f) => f(1)).join().length, one);`,
  'many.cjs': manyFunctions(),
  'one.ts': `export default 1 as number;`,
};
const UNSET = { HEDDLE_CACHE: undefined, XDG_CACHE_HOME: undefined, HOME: undefined, NODE_COMPILE_CACHE: undefined };
const plain = await project(SOURCES).run({ env: { HEDDLE_CACHE: 'off' } });
assert.match(plain.stdout, /^\d+ 1\n$/);

test('the default folder is private, and is filled by the second run', async () => {
  const { run, parent, store, files } = project(SOURCES);
  const env = { ...UNSET, XDG_CACHE_HOME: parent };
  assert.deepEqual(await run({ env }), plain);
  assert.deepEqual(files(), {});
  assert.deepEqual(await run({ env }), plain);
  const modes = [store, ...Object.keys(files())].map((path) => fs.statSync(path).mode & 0o777);
  assert.deepEqual(modes, [0o700, 0o600]);
});

test('a small program leaves nothing', async () => {
  const { run, parent } = project({ 'main.mjs': `console.log(1)` });
  await run();
  assert.deepEqual(fs.readdirSync(parent), []);
});

test('node:module says where the cache is, and flushes it', async () => {
  const { run, parent, store } = project({
    'main.mjs': `
      import module from 'node:module';
      import { existsSync } from 'node:fs';
      import './many.cjs';
      const { status, directory } = module.enableCompileCache('elsewhere');
      module.flushCompileCache();
      console.log(status, directory === module.getCompileCacheDir(), directory, existsSync(directory ?? ''));`,
    'many.cjs': manyFunctions(),
  });
  const ask = async (env) => (await run({ env: { ...UNSET, ...env } })).stdout.trim();
  const off = '3 true undefined false';
  assert.equal(await ask({ NODE_COMPILE_CACHE: parent }), `2 true ${store} true`);
  assert.equal(await ask({ HOME: parent }), `2 true ${parent}/.cache/heddle-code-1 true`);
  assert.equal(await ask({ HOME: parent, HEDDLE_CACHE: 'off' }), off);
  assert.equal(await ask({ HOME: parent, NODE_DISABLE_COMPILE_CACHE: '1' }), off);
  assert.equal(await ask({}), off);
  fs.chmodSync(store, 0o777);
  assert.equal(await ask({ HEDDLE_CACHE: parent }), off);
});

test('a damaged file is replaced', async () => {
  const { run, files } = project(SOURCES);
  await run();
  const [path] = Object.keys(files());
  const whole = fs.readFileSync(path);
  const flipped = (index) => whole.map((byte, at) => (at === index ? byte ^ 0x10 : byte));
  const places = [0, 3, 4, 8, 20, 33, 38, 60, 200, 1000, whole.length >> 1, whole.length - 1];
  for (const damaged of [...places.map(flipped), ...places.map((end) => whole.subarray(0, end))]) {
    fs.writeFileSync(path, damaged);
    assert.deepEqual(await run(), plain);
    assert.ok(!fs.readFileSync(path).equals(damaged));
  }
});

test('a file that another user could have written is not read', async () => {
  const { run, files } = project(SOURCES);
  await run();
  const [path] = Object.keys(files());
  const changes = [() => fs.chmodSync(path, 0o666)];
  if (process.getuid() === 0) changes.push(() => fs.chownSync(path, 12345, 12345));
  for (const change of changes) {
    change();
    assert.deepEqual(await run(), plain);
    const { mode, uid } = fs.statSync(path);
    assert.deepEqual([mode & 0o777, uid], [0o600, process.getuid()]);
  }
});

test('a folder that cannot be written costs nothing but time', async () => {
  const { run, folder, parent, env, files } = project(SOURCES);
  for (const HEDDLE_CACHE of ['/proc/none', join(folder, 'one.ts')]) {
    assert.deepEqual(await run({ env: { HEDDLE_CACHE } }), plain);
  }
  assert.deepEqual(await run({ env: { ...UNSET, HOME: join(parent, 'no-home') } }), plain);
  assert.deepEqual(fs.readdirSync(parent), []);
  const options = { cwd: folder, env: { ...process.env, ...env }, encoding: 'utf8' };
  assert.equal(execFileSync('sh', ['-c', 'ulimit -f 1; exec "$0" main.mjs', HEDDLE], options), plain.stdout);
  assert.deepEqual(files(), {});
});

test('many processes fill it at once, each set of flags with its own files', async () => {
  const { run, store } = project(SOURCES);
  const one = (_, index) => run({ args: index % 2 ? ['--v8-flags=--no-lazy'] : [] });
  for (let round = 0; round < 2; round++) {
    for (const result of await Promise.all(Array.from({ length: 8 }, one))) assert.deepEqual(result, plain);
  }
  assert.equal(fs.readdirSync(store).length, 2);
});

test('past its size, the files that were used longest ago go', async () => {
  const { run, store, files } = project(SOURCES);
  fs.mkdirSync(store, { mode: 0o700 });
  const old = [1, 2, 3, 4, 5, 6].map((day) => {
    const path = join(store, `${day}`.repeat(32));
    fs.writeFileSync(path, '');
    fs.truncateSync(path, 100 << 20);
    fs.utimesSync(path, day * 86_400, day * 86_400);
    return path;
  });
  await run();
  assert.deepEqual(old.map(fs.existsSync), [false, false, false, true, true, true]);
  assert.equal(Object.keys(files()).length, 4);
});
