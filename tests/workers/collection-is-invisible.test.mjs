// An unreachable worker is not collected while another agent could notice.
import assert from 'node:assert/strict';
import { closeSync, fstatSync } from 'node:fs';
import { postMessageToThread } from 'node:worker_threads';
import { stats } from 'heddle';
import { collect, collectUntil, nextMessage, startWorker } from '../support/workers.mjs';

const isAlive = (wanted) => stats().agents.some(({ name }) => name === wanted);
const start = (name, body) => nextMessage(startWorker(body, { name }));

const [url, descriptor, id] = await Promise.all([
  start('url', () => postMessage(URL.createObjectURL(new Blob(['report'])))),
  start('descriptor', async () => postMessage((await import('node:fs')).openSync('.'))),
  start('listener', async () => {
    process.once('workerMessage', () => {});
    postMessage((await import('node:worker_threads')).threadId);
  }),
  start('owner', () => {
    const { port } = new SharedWorker('data:text/javascript,onconnect = (e) => e.ports[0].postMessage(0)', 'hub');
    port.onmessage = () => {
      port.close();
      postMessage('ready');
    };
  }),
  start('forgotten', () => postMessage('ready')),
]);
await collectUntil(() => !isAlive('forgotten'));
await collect();
await collect();

assert.equal(await (await fetch(url)).text(), 'report');
assert.ok(fstatSync(descriptor).isDirectory());
await postMessageToThread(id, 'hello');
assert.ok(isAlive('hub'));

// Once those are given up, by any agent, their makers go.
URL.revokeObjectURL(url);
closeSync(descriptor);
await collectUntil(() => !['url', 'descriptor', 'listener'].some(isAlive));
