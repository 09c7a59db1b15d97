// A breakpoint in a worker, reached in each of the three ways.
import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';
import { connect, debug, get, launch, paused } from './fixtures/client.mjs';

const cwd = tempFolder({
  'main.mjs': `
    import { Worker as Thread } from 'node:worker_threads';
    globalThis.startWorker = () => void (globalThis.worker = new Worker('./worker.mjs', { type: 'module', name: 'a "shuttle"' }));
    globalThis.startThread = () => void (globalThis.thread = new Thread('./thread.cjs'));
    setInterval(() => {}, 1000);
    console.log('ready');`,
  'worker.mjs': 'const base = 40;\nonmessage = ({ data }) => {\n  postMessage(base + data);\n};\npostMessage("up");\n',
  'thread.cjs': 'const inside = "thread";\nconsole.log(inside);\nconsole.log("not reached");\n',
});
const { heddle, main, address } = await debug(['--inspect=0', 'main.mjs'], { cwd });
await heddle.waitFor(/ready/);
const answer = () => main.evaluate('new Promise((resolve) => { worker.onmessage = ({ data }) => resolve(data); })');

// As a target of its own.
await main.evaluate('startWorker(); new Promise((resolve) => { worker.onmessage = resolve; })');
const { body: targets } = await get(address, '/json/list');
assert.deepEqual(
  targets.map(({ title }) => title),
  ['main 0: main.mjs', 'dedicated 1: a "shuttle"'],
);
const direct = await connect(targets[1].webSocketDebuggerUrl);
await launch(direct, ['worker[.]mjs', 2]);
await main.evaluate('worker.postMessage(2)');
const frame = await paused(direct);
assert.deepEqual([frame.place, await frame.read('data')], ['worker.mjs:2', 2]);
const answered = answer();
assert.equal(await main.evaluate('1 + 1'), 2, 'the others run on');
await direct.call('Debugger.resume');
assert.equal(await answered, 42);

// Through Chrome's Target domain: a worker that runs already, and one that waits at its start.
await main.call('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: true });
const running = await main.event('Target.attachedToTarget');
assert.deepEqual(
  [running.waitingForDebugger, await main.flatWorker(running.sessionId).evaluate('name')],
  [false, 'a "shuttle"'],
);
await main.evaluate('worker.terminate(); startWorker()');
await direct.closed;
assert.equal((await main.event('Target.detachedFromTarget')).sessionId, running.sessionId);
const waiting = await main.event('Target.attachedToTarget');
assert.equal(waiting.waitingForDebugger, true);
const flat = main.flatWorker(waiting.sessionId);
await launch(flat, ['worker[.]mjs', 0]);
assert.equal((await paused(flat)).place, 'worker.mjs:0');
const up = answer();
await main.call('Target.setAutoAttach', { autoAttach: false, waitForDebuggerOnStart: false });
assert.equal(await up, 'up', 'detaching resumes it');

// Through Node's NodeWorker domain. A thread can be terminated while it is paused, and while it waits.
await main.call('NodeWorker.enable', { waitForDebuggerOnStart: true });
await main.evaluate('startThread()');
const isThread = ({ workerInfo }) => workerInfo.url.endsWith('thread.cjs');
const { sessionId } = await main.event('NodeWorker.attachedToWorker', isThread);
const thread = main.nodeWorker(sessionId);
await launch(thread, ['thread[.]cjs', 2]);
assert.equal(await (await paused(thread)).read('inside'), 'thread');
assert.equal((await thread.event('Runtime.consoleAPICalled')).args[0].value, 'thread');
assert.equal(await main.evaluate('thread.terminate()'), 1);
assert.equal((await main.event('NodeWorker.detachedFromWorker')).sessionId, sessionId);
await assert.rejects(main.call('NodeWorker.sendMessageToWorker', { sessionId, message: '{}' }), /No session/);
await main.evaluate('startThread()');
await main.event('NodeWorker.attachedToWorker', isThread);
assert.equal(await main.evaluate('thread.terminate()'), 1);
assert.equal((await heddle.stop()).stdout, 'ready\nthread\n');

// The inspector swallows no termination, wherever in a worker's start it strikes.
const churn = `for (let i = 0; i < 40; i++) {
  const worker = new Worker('data:text/javascript,for (;;) console.assert(true)');
  await new Promise((resolve) => setTimeout(resolve, i % 8));
  worker.terminate();
}`;
assert.equal((await run(['eval', '--inspect=0', churn])).status, 0);
