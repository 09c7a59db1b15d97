// A listening http.Server moves to a worker, with its limits and the clients that are waiting.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Server, createServer, get } from 'node:http';
import { text } from 'node:stream/consumers';
import { Worker, isMainThread, threadId, workerData } from 'node:worker_threads';

if (isMainThread) {
  const server = createServer({ maxHeaderSize: 1000, keepAliveTimeout: 7000 }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}/`;
  const worker = new Worker(new URL(import.meta.url), { workerData: server, transferList: [server] });
  assert.equal(server.listening, false);

  const [response] = await once(get(url), 'response');
  assert.deepEqual([response.headers['keep-alive'], await text(response)], ['timeout=7', `${worker.threadId}`]);
  const [refusal] = await once(get(url, { headers: { long: 'x'.repeat(2000) } }), 'response');
  assert.equal(refusal.resume().statusCode, 431);
  await worker.terminate();
} else {
  assert.ok(workerData instanceof Server);
  workerData.on('request', (_, response) => response.end(`${threadId}`));
}
