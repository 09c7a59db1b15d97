// In a load test, requests through node:http2 are measured like those of fetch.
import assert from 'node:assert/strict';
import { createServer } from 'node:http2';
import { load } from '../load/fixtures/support.mjs';
import { listen } from '../net/fixtures/support.mjs';

const server = createServer().on('stream', (stream, headers) => {
  stream.on('error', () => {});
  if (headers[':path'] === '/reset') return stream.close(2);
  stream.respond({ ':status': headers[':path'] === '/missing' ? 404 : 200 });
  stream.end(Buffer.alloc(headers[':path'] === '/unread' ? 1 << 20 : 10));
});

const { status, stdout, stderr, metrics } = await load(`
  import { once } from 'node:events';
  import { connect } from 'node:http2';
  export const options = {
    vus: 2,
    iterations: 6,
    thresholds: {
      http_reqs: ['count==24'],
      'http_reqs{status:200}': ['count==12'],
      'http_reqs{status:404}': ['count==6'],
      http_req_failed: ['rate==0.5'],
      data_received: ['count>0'],
    },
  };
  let client;
  export default async function () {
    client ??= connect('http://127.0.0.1:${await listen(server)}');
    for (const path of ['/', '/missing', '/reset']) await client.request({ ':path': path }).toArray().catch(() => {});
    await once(client.request({ ':path': '/unread' }), 'response');
  }`);
assert.equal(status, 0, stdout + stderr);
assert.ok(metrics.http_req_waiting.max > 0, JSON.stringify(metrics.http_req_waiting));
