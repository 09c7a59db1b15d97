// Debugging the main program: the first statement, the console, busy loops and source maps.
import assert from 'node:assert/strict';
import { SourceMap } from 'node:module';
import { tempFolder } from '../support/driver.mjs';
import { debug, launch, paused } from './fixtures/client.mjs';

const body =
  'function early() { return 1; }\nlet word = "실";\nsetTimeout(() => {}, 1);\nconsole.log(word, { n: early() });\n';
const cwd = tempFolder({
  'a b/first.mjs': body,
  'a b/first.cjs': body,
  'busy.mjs':
    'globalThis.turns = 0;\nconsole.log("spinning");\nwhile (!globalThis.stop) turns++;\nsetInterval(() => {}, 1000);\n',
  'typed.ts': 'interface Loom {\n  shafts: number;\n}\n\nconst loom: Loom = { shafts: 4 };\ndebugger;\n',
});

for (const file of ['first.mjs', 'first.cjs']) {
  const { heddle, main } = await debug(['--inspect-brk=0', `a b/${file}`], { cwd });
  assert.equal(await main.evaluate('process.pid'), heddle.child.pid, 'editors ask this before the program runs');
  await launch(main);
  const first = await paused(main);
  assert.equal(first.place, `${file}:1`);
  assert.match(first.script.url, /^file:.*\/a%20b\//);
  await main.call('Debugger.stepOver');
  assert.equal(await (await paused(main)).read('word += "!"'), '실!');
  await main.call('Debugger.stepInto');
  assert.equal((await paused(main)).place, `${file}:3`, "a step passes over heddle's own code");
  await main.call('Debugger.resume');
  const { args, stackTrace } = await main.event('Runtime.consoleAPICalled');
  assert.deepEqual([args[0].value, args[1].type, stackTrace.callFrames[0].lineNumber], ['실!', 'object', 3]);
  const { status, stdout } = await heddle.ended;
  assert.deepEqual([status, stdout], [0, '실! { n: 1 }\n']);
}

{
  const { heddle, main } = await debug(['run', '--inspect=0', 'busy.mjs'], { cwd });
  await heddle.waitFor(/spinning/);
  await launch(main);
  assert.equal((await main.event('Runtime.consoleAPICalled')).args[0].value, 'spinning');
  while (!(await main.call('Runtime.evaluate', { expression: 'turns' })).result.value);
  await main.call('Debugger.pause');
  const frame = await paused(main);
  assert.equal(frame.place, 'busy.mjs:2');
  await frame.read('globalThis.stop = true');
  await main.call('Debugger.resume');
  assert.equal(await main.evaluate('new Promise((resolve) => setTimeout(resolve, 1, 42))'), 42);

  const endless = main.evaluate('console.log("endless"); for (;;);');
  await heddle.waitFor(/endless/);
  await Promise.all([assert.rejects(endless, /Runtime.evaluate/), main.call('Runtime.terminateExecution')]);

  main.write('not JSON');
  assert.ok((await main.take((message) => message.error)).error.message);
  await assert.rejects(main.call('No.such'), /wasn't found/);
  main.write({ id: -1, method: 'Runtime.evaluate', params: { expression: 'process.exit(3)' } });
  assert.equal((await heddle.ended).status, 3);
}

{
  const { heddle, main } = await debug(['--inspect-brk=0', 'typed.ts'], { cwd });
  await launch(main);
  await paused(main);
  await main.call('Debugger.resume');
  const { script, location } = await paused(main);
  const map = await (await fetch(script.sourceMapURL)).json();
  assert.match(map.sourcesContent[0], /^interface Loom/);
  const { originalSource, originalLine } = new SourceMap(map).findEntry(location.lineNumber, location.columnNumber);
  assert.deepEqual([originalSource, originalLine], [script.url, 5]);
  // A debugger that leaves takes its pause along.
  main.close();
  assert.equal((await heddle.ended).status, 0);
}
