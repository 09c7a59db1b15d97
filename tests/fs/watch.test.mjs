import assert from 'node:assert/strict';
import { on, once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { Worker } from 'node:worker_threads';

const root = fs.mkdtempSync(`${tmpdir()}/감시 `);
process.on('exit', () => fs.rmSync(root, { recursive: true }));

/** Runs `act`, and returns the events up to the one wanted. */
async function until(watcher, wanted, act) {
  const events = on(watcher, 'change');
  const seen = [];
  act();
  for await (const [kind, name] of events) if (seen.push(`${kind} ${name}`) && seen.at(-1) === wanted) break;
  return seen;
}

assert.throws(() => fs.watch(`${root}/missing`), { code: 'ENOENT', syscall: 'watch', filename: `${root}/missing` });

// Two watchers of one folder are independent.
const [first, second] = [fs.watch(root), fs.watch(root, { ignore: /\.log$/ })];
const created = await until(first, 'change 파일.txt', () => fs.writeFileSync(`${root}/파일.txt`, 'a'));
assert.deepEqual(created, ['rename 파일.txt', 'change 파일.txt']);
first.close();
await once(first, 'close');
const unignored = await until(second, 'rename b', () =>
  ['a.log', 'b'].forEach((name) => fs.mkdirSync(`${root}/${name}`)),
);
assert.deepEqual(unignored, ['rename b']);
second.close();

const file = fs.watch(`${root}/파일.txt`, 'buffer');
fs.appendFileSync(`${root}/파일.txt`, 'b');
assert.deepEqual(await once(file, 'change'), ['change', Buffer.from('파일.txt')]);
file.close();

// A recursive watch follows folders that appear and move, but not links.
fs.symlinkSync(root, `${root}/b/loop`);
const tree = fs.watch(root, { recursive: true });
await until(tree, 'rename b/c/d/early', () => {
  fs.mkdirSync(`${root}/b/c/d`, { recursive: true });
  fs.writeFileSync(`${root}/b/c/d/early`, '');
});
await until(tree, 'rename moved', () => fs.renameSync(`${root}/b/c`, `${root}/moved`));
const afterMove = await until(tree, 'change moved/d/early', () => fs.appendFileSync(`${root}/moved/d/early`, 'x'));
assert.ok(!afterMove.some((event) => event.includes('b/c')));
tree.close();

const controller = new AbortController();
const iterator = fs.promises.watch(`${root}/moved`, { signal: controller.signal });
const next = iterator.next();
fs.mkdirSync(`${root}/moved/new`);
assert.deepEqual((await next).value, { eventType: 'rename', filename: 'new' });
const last = iterator.next();
controller.abort();
await assert.rejects(last, { name: 'AbortError' });

const polled = fs.watchFile(`${root}/later`, { interval: 5 }, () => {});
assert.deepEqual(
  (await once(polled, 'change')).map((stats) => stats.ino),
  [0, 0],
);
fs.renameSync(`${root}/파일.txt`, `${root}/later`);
assert.deepEqual(
  (await once(polled, 'change')).map((stats) => stats.size),
  [2, 0],
);
fs.unwatchFile(`${root}/later`);
await once(polled, 'stop');

// A watcher holds its thread, which can still be terminated.
const source = `const { parentPort, workerData } = require('node:worker_threads');
  require('node:fs').watch(workerData, (_, name) => parentPort.postMessage(name));
  parentPort.postMessage('watching');`;
const worker = new Worker(source, { eval: true, workerData: root });
await once(worker, 'message');
fs.mkdirSync(`${root}/for-thread`);
assert.deepEqual(await once(worker, 'message'), ['for-thread']);
assert.equal(await worker.terminate(), 1);

// These do not keep the program running.
fs.watch(root, { persistent: false });
fs.watchFile(root, () => {}).unref();
