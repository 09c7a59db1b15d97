import assert from 'node:assert/strict';
import { readFileSync, rmSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { run, start, tempFolder } from '../support/driver.mjs';

const HEAD = `import assert from 'node:assert/strict'; import { test, describe, it, before, after, beforeEach } from 'node:test';\n`;
const folderOf = (files) =>
  tempFolder(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, HEAD + text])));
async function tap(cwd, ...args) {
  const result = await run(['test', '--test-reporter=tap', ...args], { cwd });
  return { ...result, verdicts: result.stdout.match(/(?<=^ *)(not )?ok \d.*/gm) };
}

// A folder of tests may be named like a command.
const likeCommands = ['load', 'types', 'test', 'help'];
const named = folderOf(Object.fromEntries(likeCommands.map((name) => [`${name}/a.test.mjs`, `test('${name}');`])));
for (const name of likeCommands) assert.deepEqual((await tap(named, name)).verdicts, [`ok 1 - ${name}`]);

// Workers and processes give the same verdicts.
const mixed = folderOf({
  'a.test.mjs': `
    const log = [];
    describe('suite', () => {
      before(() => log.push('before')); beforeEach(() => log.push('each')); after(() => console.log(log.join()));
      it('passes'); it.skip('skipped'); it.todo('todo', () => assert.fail()); it('a # SKIP\\nok 9', () => assert.equal(1, 2));
    });
    test('plan', (t) => { t.plan(2); t.assert.ok(1); });
    test('uncaught', (t, done) => { setTimeout(() => { throw new Error('boom'); }); });
    test('stuck', () => new Promise(() => {}));
    test('main', () => assert.equal(process.argv[1], import.meta.filename));`,
  'test/exits.mjs': 'process.exit(3)',
  'test/moves.mjs': `test('moves', () => { process['ch' + 'dir']('/'); assert.equal(process.cwd(), '/'); });`,
  'node_modules/x.test.mjs': 'throw 1',
});
for (const isolation of ['worker', 'process']) {
  const { status, stdout, verdicts } = await tap(mixed, `--test-isolation=${isolation}`);
  assert.deepEqual(verdicts, [
    'ok 1 - passes',
    'ok 2 - skipped # SKIP',
    'not ok 3 - todo # TODO',
    'not ok 4 - a \\# SKIP\\nok 9',
    'not ok 1 - suite',
    'not ok 2 - plan',
    'not ok 3 - uncaught',
    'not ok 4 - stuck',
    'ok 5 - main',
    'not ok 6 - test/exits.mjs',
    'ok 7 - moves',
  ]);
  assert.match(stdout, /^# before,each,each,each$/m);
  assert.equal(status, 1);
}
assert.deepEqual((await tap(mixed, '--test-name-pattern=passes', 'a.test.mjs')).verdicts, [
  'ok 1 - passes',
  'ok 1 - suite',
]);
assert.equal((await tap(mixed, '--test-name-pattern=absent', 'a.test.mjs')).status, 1);
assert.equal((await tap(tempFolder())).status, 1);

const loops = await tap(folderOf({ 'a.test.mjs': `test('spins', { timeout: 50 }, () => { for (;;); });` }));
assert.equal(loops.status, 1);
assert.match(loops.stdout, /spins.* timed out after 50ms/);

const marked = folderOf({ 'a.test.mjs': `test('<a "b">&', () => console.log('--> \\0'));` });
const { stdout: xml } = await run(['--test', '--test-reporter=junit'], { cwd: marked });
assert.match(xml, /<testcase name="&#60;a &#34;b&#34;&#62;&#38;"/);
assert.match(xml, /<!-- - -&#62; \\u0000&#10; -->/);

const mocks = folderOf({
  'real.mjs': 'export const answer = 1;',
  'a.test.mjs': `
    test('method', (t) => { t.mock.method(Math, 'abs', () => 7, { times: 1 }); assert.deepEqual([Math.abs(-1), Math.abs(-1)], [7, 1]); });
    test('timers', (t) => {
      t.mock.timers.enable({ now: 5 });
      const fn = t.mock.fn();
      setInterval(fn, 1000);
      t.mock.timers.tick(3500);
      assert.deepEqual([fn.mock.callCount(), Date.now()], [3, 3505]);
    });
    test('module', async (t) => {
      const mock = t.mock.module('./real.mjs', { namedExports: { answer: 2 } });
      assert.equal((await import('./real.mjs')).answer, 2);
      mock.restore();
      assert.equal((await import('./real.mjs')).answer, 1);
    });
    test('snapshot', (t) => t.assert.snapshot({ text: '\`\${x}\\\\' }));`,
  'count.mjs': `export default async function* (events) { for await (const { type, data } of events) if (type === 'test:pass') yield data.name + ' '; }`,
  'runs.mjs': `test.run({ files: ['a.test.mjs'] }).on('test:summary', ({ counts }) => console.log(counts.passed)).resume();`,
});
assert.equal((await tap(mocks)).status, 1);
const updated = await tap(mocks, '--test-update-snapshots');
assert.equal(updated.status, 0, updated.stdout);
assert.match(readFileSync(`${mocks}/a.test.mjs.snapshot`, 'utf8'), /^exports\[`snapshot 1`\]/);
assert.equal(
  (await run(['test', '--test-reporter=./count.mjs'], { cwd: mocks })).stdout,
  'method timers module snapshot ',
);
assert.equal((await run(['runs.mjs'], { cwd: mocks })).stdout, '4\n');

// What an imported module does to the process works too, and a second start is told.
const zoned = `import './zone.mjs'; test('zone', () => assert.equal(new Date(0).getHours(), 9));`;
const zones = folderOf({
  'zone.mjs': `process.env.TZ = 'Asia/Seoul';`,
  'same.mjs': `process.env.TZ = 'UTC';`,
  'a.test.mjs': zoned,
  'b.test.mjs': `// test-isolation=process\n${zoned}`,
  'c.test.mjs': `import './same.mjs'; test('same');`,
});
const moved = await run(['test'], { cwd: zones, env: { TZ: 'UTC' } });
assert.equal(moved.status, 0, moved.stdout);
assert.deepEqual(moved.stdout.match(/\S+ set TZ, so it started again/g), ['a.test.mjs set TZ, so it started again']);
assert.match((await tap(mixed, 'test/moves.mjs')).stdout, /^# .* tried process\.chdir\(\).* happened twice/m);

const noisy = folderOf({
  'a.test.mjs': `test('noisy', () => { for (let i = 0; i < 40; i++) process.stdout.write('x'.repeat(2 ** 20)); });`,
});
// An interrupted run reports what it has, and starts no more files.
const hanging = folderOf({
  'a.test.mjs': `import { appendFileSync } from 'node:fs';
    test('fails', () => assert.fail());
    test('hangs', () => new Promise(() => setInterval(() => appendFileSync('beats', '.'), 20)));`,
  'b.test.mjs': `test('never');`,
});
for (const [isolation, signal] of [
  ['worker', 'SIGINT'],
  ['process', 'SIGTERM'],
]) {
  const loud = await run(['test', `--test-isolation=${isolation}`], { cwd: noisy });
  assert.equal(loud.status, 0, loud.stderr);
  assert.match(loud.stdout.slice(2 ** 25), /^\n\[Output past .* left out\]\n.*noisy/);

  rmSync(`${hanging}/beats`, { force: true });
  const runner = start(['test', '--test-concurrency=1', `--test-isolation=${isolation}`], { cwd: hanging });
  while (!(statSync(`${hanging}/beats`, { throwIfNoEntry: false })?.size > 5)) await sleep(20);
  const { status, stdout } = await runner.stop(signal);
  assert.equal(status, 1);
  assert.match(stdout, /fails[^]*aborted during "hangs"/);
  assert.doesNotMatch(stdout, /b\.test|never/);
}
