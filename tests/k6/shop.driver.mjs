// Realistic scripts against a shop that counts what it is sent.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { runScript } from './fixtures/run-script.mjs';
import { startShop } from './fixtures/shop/server.mjs';

async function visit(script, expectedStatus, scheme = 'http') {
  const shop = await startShop();
  const output = await runScript(join(import.meta.dirname, 'fixtures/shop', script), '-e', `TARGET=${shop[scheme]}`);
  const server = await (await fetch(`${shop.http}/_stats`)).json();
  shop.close();
  assert.equal(output.status, expectedStatus, output.stdout + output.stderr);
  return { ...output, server };
}

async function journey() {
  const { metrics, server } = await visit('journey.js', 0);
  const iterations = metrics.iterations.count;
  assert.ok(iterations > 10);
  assert.deepEqual([metrics.http_reqs.count, server.requests], Array(2).fill(10 * iterations + 10));
  assert.deepEqual([metrics.checks.passes, metrics.checks.fails], [7 * iterations + 10, 0]);
  assert.equal(metrics.orders.count, server.orders);
  // Each user keeps a token of its own in a module variable.
  assert.deepEqual([server.routes['POST /api/token'], server.wrongUser, server.gzipped], [10, 0, 0]);
}

async function junit() {
  const { stdout, read } = await visit('junit.js', 99);
  const report = `<testsuite tests="3" failures="2">
<testcase name="check ordered 18/20"><failure/></testcase>
<testcase name="http_req_duration p(95)&lt;1000"></testcase>
<testcase name="http_req_failed rate&lt;0.01"><failure/></testcase>
</testsuite>`;
  assert.equal(stdout.trim(), `requests 21\n${report}`);
  assert.equal(read('junit.xml').trim(), report);
}

async function scenarios() {
  const { metrics, server } = await visit('scenarios.js', 99);
  assert.equal(metrics['http_reqs{kind:web}'].count, 40);
  assert.equal(metrics['http_req_failed{scenario:buyers}'].value, 0.1);
  assert.ok([60, 61].includes(server.routes['GET /api/search'] + (metrics.dropped_iterations?.count ?? 0)));
  assert.equal(metrics.http_reqs.count, server.requests);
  assert.deepEqual([server.routes['POST /api/token'], server.orders, server.routes['GET /health']], [1, 18, 1]);
}

async function smoke() {
  const { metrics, server } = await visit('smoke.js', 0, 'https');
  assert.deepEqual([metrics.http_reqs.count, metrics.http_req_failed.passes, metrics.checks.passes], [18, 0, 24]);
  assert.ok(metrics.http_req_duration.max > 490, 'the event stream is timed whole');
  assert.deepEqual([server.requests, server.uploadBytes, server.gzipped, server.sseEvents], [18, 60_000, 3, 15]);
}

async function websocket() {
  const { metrics, server } = await visit('websocket.js', 0);
  assert.deepEqual(
    [metrics.ws_sessions.count, metrics.ws_msgs_sent.count, metrics.ws_msgs_received.count],
    [10, 50, 50],
  );
  assert.deepEqual([metrics.checks.passes, metrics.checks.fails], [20, 0]);
  assert.deepEqual([server.wsSessions, server.wsIn, server.wsOut], [10, 50, 50]);
}

async function shortOnes() {
  for (const test of [junit, smoke, websocket]) await test();
}

await Promise.all([journey(), scenarios(), shortOnes()]);
