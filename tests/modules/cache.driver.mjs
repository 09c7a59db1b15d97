// The disk cache of JavaScript changes nothing but time. `cache-store` tests its files, and `cache-wasm` WebAssembly.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { start, tempFolder } from '../support/driver.mjs';
import { PADDING, manyFunctions, project } from './fixtures/cache.mjs';

test('a program cannot tell', async () => {
  const { run, files } = project({
    'main.mjs': `${PADDING}
      import { Worker } from 'node:worker_threads';
      import { once } from 'node:events';
      import vm from 'node:vm';
      import old, { named } from './old.cjs';
      import { fail, Color } from './typed.ts';
      import './ambiguous.js';
      const stackOf = (action) => { try { action(); } catch (error) { return error.stack; } };
      const tag = (strings) => strings, site = () => tag\`a\`;
      console.log(import.meta.url, import.meta.main, named, Color, site() === site(), String(old.fail));
      console.log(stackOf(old.fail), stackOf(fail), stackOf(() => null.x), stackOf(() => old.missing()));
      console.log(await old.load(), await import('./twin/a.mjs'), await import('./twin/b.mjs?query'));
      console.log(await import('./unparsable.mjs').catch((error) => error.message));
      for (const n of [1, 2, 3]) {
        const options = { filename: import.meta.dirname + '/sandboxed.js', lineOffset: n, parsingContext: vm.createContext({ n }),
          importModuleDynamically: () => import('data:text/javascript,export default ' + n) };
        const body = 'return [a - b, n, new Error().stack.split("\\\\n")[1], import("x")] //' + ' '.repeat(600);
        const result = vm.compileFunction(body, n === 3 ? ['b', 'a'] : ['a', 'b'], options)(5, 2);
        console.log(await Promise.all(result));
        const script = new vm.Script('"\\ud800' + String.fromCharCode(0xd800 + n) + '"; //' + ' '.repeat(600), { filename: '/a/b.js' });
        console.log(JSON.stringify(script.runInThisContext()), script.cachedDataRejected);
      }
      console.log(await once(new Worker('./worker.cjs'), 'message'));
      fail();`,
    'old.cjs': `exports.named = '한글'; exports.fail = () => { throw new Error('old'); }; exports.load = () => import('./twin/a.mjs');`,
    'typed.ts': `export enum Color { Red }\ninterface Gap {\n}\nexport function fail(n?: number): never {\n  throw new Error('typed');\n}`,
    'ambiguous.js': `console.log(typeof require); export {};`,
    'twin/a.mjs': `export default [import.meta.url, new Error().stack.split('\\n')[1]];`,
    'twin/b.mjs': `export default [import.meta.url, new Error().stack.split('\\n')[1]];`,
    'unparsable.mjs': `export default (;`,
    'worker.cjs': `require('node:worker_threads').parentPort.postMessage(require('./old.cjs').named);`,
  });
  const plain = await run({ env: { HEDDLE_CACHE: 'off' } });
  assert.match(plain.stderr, /typed\.ts:5:9/);
  assert.deepEqual(files(), {});
  for (let round = 0; round < 3; round++) assert.deepEqual(await run(), plain);
  assert.notDeepEqual(files(), {});
});

test('an edit is seen, even with the same length and time', async () => {
  const { run, folder, files } = project({
    'main.mjs': `${PADDING} import a from './a.cjs'; import b from './b.ts'; console.log(a(), b(), '1');`,
    'a.cjs': `module.exports = () => '1';`,
    'b.ts': `export default (): string => '1';`,
  });
  assert.equal((await run()).stdout, '1 1 1\n');
  const saved = files();
  assert.equal((await run()).stdout, '1 1 1\n');
  assert.deepEqual(files(), saved, 'a run that finds everything writes nothing');
  for (const path of ['main.mjs', 'a.cjs', 'b.ts'].map((name) => join(folder, name))) {
    const { atime, mtime } = statSync(path);
    writeFileSync(path, readFileSync(path, 'utf8').replace(`'1'`, `'2'`));
    utimesSync(path, atime, mtime);
  }
  assert.equal((await run()).stdout, '2 2 2\n');
});

test('a change of tsconfig.json, of the package type or of a hook is seen', async () => {
  const { run, folder } = project({
    'main.mjs': `${PADDING}
      import { registerHooks } from 'node:module';
      registerHooks({ load: (url, context, next) => url.endsWith('hooked.mjs') && process.env.WORD
        ? { format: 'module', source: 'console.log("' + process.env.WORD + '")', shortCircuit: true } : next(url, context) });
      for (const name of ['./view.tsx', './either.js', './hooked.mjs']) await import(name);`,
    'view.tsx': `const one = () => 'one', two = () => 'two'; console.log(<a />);`,
    'either.js': `console.log(typeof require);`,
    'hooked.mjs': `console.log("own")`,
  });
  const configure = (jsxFactory, type) => {
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions: { jsx: 'react', jsxFactory } }));
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ type }));
  };
  configure('one', 'commonjs');
  assert.equal((await run()).stdout, 'one\nfunction\nown\n');
  configure('two', 'module');
  for (const WORD of ['abc', 'def']) assert.equal((await run({ env: { WORD } })).stdout, `two\nundefined\n${WORD}\n`);
});

test('coverage counts the same, and leaves nothing in the cache', async () => {
  const { run, files } = project({
    'main.mjs': `${PADDING} import pick from './pick.cjs'; pick(true);`,
    'pick.cjs': `module.exports = function pick(flag) { if (flag) { return 1; } else { return 2; } };`,
  });
  const cover = async () => {
    const NODE_V8_COVERAGE = tempFolder();
    await run({ env: { NODE_V8_COVERAGE } });
    const { result } = JSON.parse(readFileSync(join(NODE_V8_COVERAGE, readdirSync(NODE_V8_COVERAGE)[0])));
    return result.find(({ url }) => url.endsWith('pick.cjs')).functions;
  };
  const plain = await cover();
  assert.equal(plain.find(({ functionName }) => functionName === 'pick').ranges.length, 2);
  assert.deepEqual(files(), {});
  await run();
  assert.deepEqual(await cover(), plain);
});

test('coverage that a script starts counts the blocks of cached code that it loads afterwards', async () => {
  const { run, files } = project({
    'main.mjs': `${PADDING}
      import { Session } from 'node:inspector/promises';
      const session = process.env.COVER ? new Session() : undefined;
      session?.connect();
      await session?.post('Profiler.enable');
      await session?.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
      (await import('./pick.mjs')).pick(true);
      const script = (await session?.post('Profiler.takePreciseCoverage'))?.result.find(({ url }) => url.endsWith('pick.mjs'));
      console.log(script?.functions.at(-1).ranges.map(({ count }) => count).join());`,
    'pick.mjs': `export function pick(flag) { if (flag) { return 1; } else { return 2; } }`,
  });
  await run();
  assert.notDeepEqual(files(), {});
  assert.equal((await run({ env: { COVER: '1' } })).stdout, '1,0\n');
});

test('a debugger stops in a module that has been cached', async () => {
  const { run } = project({
    'main.mjs': `${PADDING}
      import { Session } from 'node:inspector';
      import add from './add.mjs';
      if (process.env.DEBUG) {
        const session = new Session();
        session.connect();
        session.on('Debugger.paused', ({ params: { callFrames: [{ callFrameId }] } }) =>
          session.post('Debugger.evaluateOnCallFrame', { callFrameId, expression: 'sum' }, (_, { result }) => console.log(result.value)));
        session.post('Debugger.enable');
        session.post('Debugger.setBreakpointByUrl', { urlRegex: 'add.mjs', lineNumber: 2 });
      }
      add(1, 2);`,
    'add.mjs': `export default function add(a, b) {\n  const sum = a + b;\n  return sum;\n}`,
  });
  await run();
  assert.equal((await run({ env: { DEBUG: '1' } })).stdout, '3\n');
});

test('the functions that ran are kept, whichever agent ran them and however it ended', async () => {
  const { run, bytes, clear } = project({
    'main.mjs': `
      import { Worker } from 'node:worker_threads';
      import { once } from 'node:events';
      import './many.cjs';
      const how = process.env.HOW;
      if (how) {
        const worker = new Worker('./worker.cjs');
        await once(worker, 'message');
        if (how === 'terminated') await worker.terminate();
        else if (how !== 'finished') process.exit();
      }`,
    'worker.cjs': `
      const { parentPort } = require('node:worker_threads');
      for (const action of require('./many.cjs')) action(1);
      parentPort.postMessage(0);
      if (process.env.HOW === 'busy') for (;;);
      if (process.env.HOW === 'blocked') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      if (process.env.HOW !== 'finished') setInterval(() => {}, 1000);`,
    'many.cjs': manyFunctions(),
  });
  for (const HOW of ['finished', 'terminated', 'idle', 'busy', 'blocked']) {
    clear();
    await run();
    const unused = bytes();
    // The exit does not wait long for a worker that gets no core.
    for (let round = 0; round < 10 && bytes() < unused * 1.3; round++)
      assert.equal((await run({ env: { HOW } })).status, 0);
    assert.ok(bytes() > unused * 1.3, HOW);
  }
});

test('code that V8 has dropped before it was saved is compiled again', async () => {
  const { run } = project({
    'main.mjs': `import many from './many.cjs'; import one from './one.mjs'; console.log(many[3](1), one()); gc(); gc(); gc();`,
    'many.cjs': manyFunctions(),
    'one.mjs': `export default () => 1;`,
  });
  const args = ['--v8-flags=--expose-gc,--stress-flush-code'];
  const plain = await run({ args, env: { HEDDLE_CACHE: 'off' } });
  assert.equal(plain.status, 0);
  for (let round = 0; round < 3; round++) assert.deepEqual(await run({ args }), plain);
});

test('a program that never ends saves once it is quiet', async () => {
  const { folder, env, bytes } = project({ 'main.cjs': `${manyFunctions()}; setInterval(() => {}, 1e6);` });
  const server = start(['main.cjs'], { cwd: folder, env });
  while (bytes() === 0) {
    assert.equal(server.child.exitCode ?? server.child.signalCode, null);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  await server.stop();
});
