import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'place.js': 'postMessage(location.search + location.hash)',
  '50% #1?/place.js': 'postMessage("odd folder")',
  'imports.js': `for (const type of ['text/javascript', 'text/plain']) {
    try { importScripts('data:' + type + ',postMessage("ran")'); } catch (error) { postMessage(error.name); }
  }`,
  'main.mjs': `import { on } from 'node:events';
    async function show(url, count = 1) {
      for await (const [event] of on(new Worker(url), 'message')) if (console.log(event.data) ?? --count === 0) break;
    }
    await show('place.js?a=1#b');
    await show(process.cwd() + '/50% #1?/place.js');
    await show('imports.js', 2);
    try { new Worker('file://a b/'); } catch (error) { console.log(error.name); }
    new Worker('').onerror = (event) => { event.preventDefault(); console.log('empty'); };`,
  'throws.js':
    'onconnect = ({ ports }) => { setTimeout(() => ports[0].postMessage("alive")); throw new Error("boom"); }',
  'shared.mjs': 'new SharedWorker("throws.js").port.onmessage = ({ data }) => console.log(data);',
});

assert.deepEqual(await run(['main.mjs'], { cwd }), {
  status: 0,
  signal: null,
  stderr: '',
  stdout: '?a=1#b\nodd folder\nran\nNetworkError\nSyntaxError\nempty\n',
});

// An error in a shared worker stops nothing, but the exit status tells of it.
const { status, stdout, stderr } = await run(['shared.mjs'], { cwd });
assert.deepEqual([status, stdout], [1, 'alive\n']);
assert.match(stderr, /throws\.js:1:\d+[^]*boom/);
