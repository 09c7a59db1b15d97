// heddle takes the flags that programs pass to `process.execPath`, and refuses those that it would not honour.
import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'first one.cjs': 'globalThis.order = ["require"];',
  'second.mjs': 'await 0; order.push("import");',
  'show.mjs': 'console.log(order.join(), process.execArgv.length);',
  'built.cjs':
    'function f() {\nreturn new Error().stack; }\nconsole.log(f().match(/\\w+\\/\\w+\\.\\w+:\\d+:\\d+/)[0]);\n//# sourceMappingURL=built.map',
  'built.map': JSON.stringify({
    version: 3,
    names: [],
    sourceRoot: 'src',
    sources: ['a.ts'],
    mappings: 'AAAA;AASE,OAAK',
  }),
  'task.mjs': 'export default () => order.join();',
  'everywhere.mjs': `
    import { fork } from 'node:child_process';
    import { once } from 'node:events';
    import * as threads from 'node:worker_threads';
    import { Pool } from 'heddle';
    await once(new threads.Worker('./show.mjs'), 'exit');
    await once(fork('show.mjs'), 'exit');
    const pool = new Pool('./task.mjs', { size: 1 });
    console.log(await pool.run('default'));
    await pool.close();
    new Worker('./show.mjs', { type: 'module' });`,
  'node_modules/pick/package.json': '{ "exports": { "dev": "./dev.js", "default": "./plain.js" } }',
  'node_modules/pick/dev.js': 'module.exports = "dev"',
  'node_modules/pick/plain.js': 'module.exports = "plain"',
  'conditions.cjs': `console.log(require('pick'));
    new (require('worker_threads').Worker)('import("pick").then((m) => console.log(m.default))', { eval: true, execArgv: ['-C', 'dev'] });`,
  '.env': '\ufeff# note\r\nexport A = "one\\ntwo" # why\r\nB=file\r\nC=early\r\nNODE_OPTIONS=--expose-gc\r\n',
  'later.env': Buffer.from('\ufeffC=나중\r\n', 'utf16le'),
});

const preloads = ['--import', './second.mjs', '-r', './first one.cjs'];
const warn = 'process.emitWarning("a", "Kind", "CODE")';
const reject = 'Promise.reject(new Error("lost")); setTimeout(() => console.log("on"), 1)';

for (const [args, expected, options] of [
  [['-p', '1 + 1'], '2'],
  [['-pe', 'path.basename(__filename)'], '[eval]'],
  [['-e', 'console.log(process.argv.slice(1), process.execArgv[0])', 'run', '-x'], "[ 'run', '-x' ] -e"],
  [['--eval=console.log(process.argv[1])', '--', '--help'], '--help'],
  [['--input-type=module', '-e', 'console.log(typeof require, typeof import.meta)'], 'undefined object'],
  [['--input-type', 'commonjs-typescript', '-e', 'const a: number = 1; console.log(a)'], '1'],
  [['-e', 'const a: number = await 2; console.log(a)'], '2'],
  [[], 'piped', { input: '\ufeffconsole.log("piped")\r\n' }],
  [['-', 'a'], '- a', { input: 'await 0; console.log(...process.argv.slice(1))' }],
  [['run', ...preloads, 'show.mjs'], 'require,import 4'],
  [[...preloads, 'everywhere.mjs'], 'require,import 4\nrequire,import 4\nrequire,import\nrequire,import 4'],
  [['show.mjs'], 'require,import 0', { env: { NODE_OPTIONS: ' --import=./second.mjs  -r "./first one.cjs"' } }],
  [['--enable-source-maps', 'built.cjs'], 'src/a.ts:10:8'],
  [['-p', 'http.maxHeaderSize'], '999', { env: { NODE_OPTIONS: '--max-http-header-size=999' } }],
  [['conditions.cjs'], 'plain\ndev'],
  [['--conditions=dev', '-p', 'require("pick")'], 'dev'],
  [
    ['--env-file=.env', '--env-file-if-exists', 'later.env', '-p', 'with (process.env) [A, B, C, typeof gc].join()'],
    'one\ntwo,outside,나중,function',
    { env: { B: 'outside', NODE_OPTIONS: undefined } },
  ],
  [['-p', 'process.loadEnvFile(), process.env.C'], 'early'],
  [['--max_old_space_size=64', '-p', 'v8.getHeapStatistics().heap_size_limit < 300 << 20'], 'true'],
  [['--stack-size=300', '-p', 'let n = 0; try { (function f() { n++, f() })() } catch {} n < 8000'], 'true'],
  [['--no-warnings', '--enable-source-maps', '-e', warn], ''],
  [['--disable-warning=CODE', '-e', warn], ''],
  [['--unhandled-rejections=none', '-e', reject], 'on'],
]) {
  const { status, stdout, stderr } = await run(args, { cwd, ...options });
  assert.deepEqual({ status, stdout: stdout.trim(), stderr }, { status: 0, stdout: expected, stderr: '' });
}

assert.equal((await run(['-v'])).stdout, (await run(['-p', 'process.version'])).stdout);

for (const [args, status, pattern, env] of [
  [['--permission', '-e', '0'], 2, /--permission/],
  [['--preserve-symlinks', 'show.mjs'], 2, /--preserve-symlinks/],
  [['-e'], 9, /-e requires an argument/],
  [['--max-old-space-size=much', '-e', '0'], 9, /whole number/],
  [['--env-file=absent', '-e', '0'], 9, /absent: not found/],
  [['-e', '0'], 9, /--frozen-intrinsics is not supported in NODE_OPTIONS/, { NODE_OPTIONS: '--frozen-intrinsics' }],
  [['-e', '0'], 9, /--eval is not allowed/, { NODE_OPTIONS: '-e 1' }],
  [['-r', './absent.cjs', '-e', 'process.exit(0)'], 1, /absent\.cjs/],
  [['--import', './absent.mjs', '-e', 'process.exit(0)'], 1, /absent\.mjs/],
  [['-p', 'null.x'], 1, /TypeError/],
  [['--unhandled-rejections=warn', '-e', reject], 0, /UnhandledPromiseRejectionWarning: Error: lost/],
  [['--unhandled-rejections=warn-with-error-code', '-e', reject], 1, /UnhandledPromiseRejectionWarning/],
  [['--unhandled-rejections=strict', '-e', `process.on('unhandledRejection', () => {}); ${reject}`], 1, /Uncaught/],
  [['--throw-deprecation', '-e', 'process.emitWarning("old", "DeprecationWarning")'], 1, /old/],
  [['-e', 'new worker_threads.Worker("", { eval: true, execArgv: ["--expose-gc"] })'], 1, /whole process/],
]) {
  const result = await run(args, { cwd, env });
  assert.equal(result.status, status, `${args}: ${result.stderr}`);
  assert.match(result.stderr, pattern);
}
