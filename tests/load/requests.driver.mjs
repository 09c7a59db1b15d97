// Every request that left counts once, with its whole duration and its bytes, however it ends and whoever makes it.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { tempFolder } from '../support/driver.mjs';
import { load, serve } from './fixtures/support.mjs';

const LARGE = Buffer.alloc(17 << 20);
const EVENTS = { 'content-type': 'text/event-stream' };

/** Runs one iteration against a server of its own, and compares the counts of the two. */
async function measure(handler, body, { options = {}, top = '', failed = 0 } = {}) {
  let seen = 0;
  const sockets = new Set();
  const { url } = await serve((request, response) => {
    sockets.add(request.socket);
    handler(response, ++seen);
  });
  const outcome = await load(`const url = '${url}'; ${top}
    export const options = ${JSON.stringify(options)};
    export default async function (user) { ${body}; }`);
  const { metrics, stdout, stderr } = outcome;
  assert.deepEqual([metrics.http_reqs.count, metrics.http_req_failed.passes], [seen, failed], body + stdout + stderr);
  const written = [...sockets].reduce((sum, socket) => sum + socket.bytesWritten, 0);
  return { ...outcome, written };
}

const READ = 'await (await fetch(url)).arrayBuffer()';
const slowly = (headers, start, finish) => (response) =>
  response.writeHead(200, headers).write(start, () => sleep(300).then(() => finish(response)));
const end = (response) => response.end('the end');
const cut = (response) => response.socket.destroy();

async function streamed() {
  for (const [headers, start, body] of [
    [{}, LARGE, READ],
    [{}, LARGE, 'await fetch(url)'],
    [EVENTS, 'data: 1\n\n', 'fetch(url).then((it) => it.text())'],
  ]) {
    const { metrics, written, status } = await measure(slowly(headers, start, end), body);
    assert.deepEqual([status, metrics.data_received.count], [0, written]);
    assert.ok(metrics.http_req_duration.max >= 250, body);
  }
  const endless = (response) => response.writeHead(200, EVENTS).write('data: 1\n\n');
  await measure(endless, 'for await (const _ of (await fetch(url)).body) break');
  await measure(endless, 'const stop = new AbortController(); await fetch(url, { signal: stop.signal }); stop.abort()');
  await measure(endless, 'await (await fetch(url, { timeout: 300 })).text()', { failed: 1 });
  const kept = await measure(endless, 'await fetch(url)', { options: { iterations: 4 } });
  assert.match(kept.stdout, /Sockets piled up: one user had 4 /);
}

/** An event stream that nobody is reading ends when its server ends it, and loses no event. */
async function keptStreams() {
  const options = { iterations: 2 };
  const later = (read) => `if (user.iteration === 0) user.kept = await fetch(url); else { ${read}; }`;
  const wait = later('await sleep(1.5)');
  const cutOff = await measure(slowly(EVENTS, 'data: 1\n\n', cut), wait, { options, failed: 1 });
  assert.equal(cutOff.status, 99);
  const ended = await measure(slowly(EVENTS, 'data: 1\n\n', end), wait, { options });
  assert.ok(ended.metrics.http_req_duration.max < ended.metrics.iteration_duration.max);

  const counting = async (response) => {
    response.writeHead(200, EVENTS);
    for (let digit = 0; digit < 10; digit++) await sleep(40, response.write(`${digit}`.repeat(50_000)));
    response.end();
  };
  const top = "const whole = [...'0123456789'].map((digit) => digit.repeat(50_000)).join('');";
  const texts = ['user.kept.text()', 'new Response(user.kept.body.pipeThrough(new TransformStream())).text()'];
  for (const text of texts) {
    for (const pause of [0.1, 0.6]) {
      const body = later(`await sleep(${pause}); if ((await ${text}) !== whole) throw 1`);
      assert.equal((await measure(counting, body, { options, top })).status, 0, body);
    }
  }
}

async function broken() {
  await measure(slowly({}, LARGE, cut), READ, { failed: 1 });
  await measure(slowly(EVENTS, 'data: 1\n\n', cut), READ, { failed: 1 });
  const gzip = (content) => (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(content);
  await measure(gzip('this is not gzip'), 'await fetch(url)', { failed: 1 });
  const fine = await measure(gzip(gzipSync('text')), "if (await (await fetch(url)).text() !== 'text') throw 1");
  assert.equal(fine.status, 0);

  const flaky = (response, seen) => (seen % 2 ? response.end() : cut(response));
  const put = "await fetch(url, { method: 'PUT', body: 'x' })";
  const retried = await measure(flaky, put, { options: { iterations: 4 }, failed: 3 });
  assert.equal(retried.status, 0, 'no fetch was rejected');

  const hints = (response) =>
    response.writeEarlyHints({ link: '</a>; rel=preload' }, () => setTimeout(end, 1000, response));
  const { metrics } = await measure(hints, READ);
  assert.ok(metrics.http_req_receiving.max > metrics.http_req_waiting.max, 'waiting ends at the first byte');
}

async function unanswered() {
  const silent = () => {};
  const timedOut = await measure(silent, READ, { options: { requestTimeout: '300ms' }, failed: 1 });
  assert.match(timedOut.stdout, /1 × request failed: TimeoutError/);
  assert.ok(timedOut.metrics.data_sent.count > 0);
  const options = { vus: 2, duration: '500ms', gracefulStop: '100ms' };
  const atEnd = await measure(silent, READ, { options, failed: 2 });
  assert.deepEqual([atEnd.status, atEnd.metrics.script_errors.count], [99, 0]);
  assert.match(atEnd.stdout, /2 × request failed: unanswered/);
  const block = 'fetch(url); await sleep(0.3); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)';
  assert.equal((await measure(silent, block, { options: { ...options, vus: 1 }, failed: 1 })).status, 99);
}

async function fromElsewhere() {
  const refuse = (response) => response.writeHead(500).end();
  const expected = { options: { iterations: 3 }, failed: 3 };
  const folder = pathToFileURL(
    tempFolder({ 'worker.mjs': 'onmessage = async ({ data }) => postMessage((await fetch(data)).status);' }),
  );
  await measure(refuse, 'await new Promise((resolve) => jobs.push(resolve))', {
    ...expected,
    top: 'const jobs = []; setInterval(() => jobs.pop()?.(fetch(url)), 5);',
  });
  await measure(
    refuse,
    `user.worker ??= new Worker('${folder}/worker.mjs', { type: 'module' });
    user.worker.postMessage(url);
    await new Promise((resolve) => (user.worker.onmessage = resolve))`,
    expected,
  );
  const worker = `addEventListener('activate', (event) => event.waitUntil(clients.claim()));
    addEventListener('fetch', (event) => event.respondWith(fetch(event.request)));`;
  await measure(refuse, 'fetch(url)', {
    ...expected,
    top: `import { writeFileSync } from 'node:fs';
      const controlled = navigator.serviceWorker.controller !== null;
      if (!controlled) writeFileSync('sw.mjs', ${JSON.stringify(worker)});
      await navigator.serviceWorker.register('./sw.mjs');
      await navigator.serviceWorker.ready;`,
  });
}

await Promise.all([streamed(), keptStreams(), broken(), unanswered(), fromElsewhere()]);
