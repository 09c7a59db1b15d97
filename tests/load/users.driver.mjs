// Each user has its own id, cookies and connections, and the number of users follows the stages.
import assert from 'node:assert/strict';
import { load, serve } from './fixtures/support.mjs';

async function visits(options) {
  const seen = [];
  const { url } = await serve((request, response) => {
    const [, , id, iteration] = request.url.split('/');
    seen.push({ id, iteration, cookie: request.headers.cookie, socket: request.socket });
    response
      .setHeader('set-cookie', [
        `user=${id}; Path=/; HttpOnly`,
        'other=1; Path=/elsewhere',
        'gone=1; Path=/; Max-Age=0',
      ])
      .end();
  });
  await load(
    `
    export const options = { vus: 6, iterations: 30, ...${JSON.stringify(options)} };
    export default (user) => fetch(\`${url}/visit/\${user.id}/\${user.iteration}\`);`,
    '--workers',
    '2',
  );
  assert.deepEqual([...new Set(seen.map(({ id }) => +id))].sort(), [1, 2, 3, 4, 5, 6]);
  return seen;
}

const [kept, reset] = await Promise.all([visits({}), visits({ noCookiesReset: false, noVUConnectionReuse: true })]);
for (const { id, iteration, cookie, socket } of kept) {
  assert.equal(cookie, iteration === '0' ? undefined : `user=${id}`);
  assert.ok(kept.every((other) => (other.socket === socket) === (other.id === id)));
}
assert.ok(reset.every(({ cookie }) => cookie === undefined));
assert.equal(new Set(reset.map(({ socket }) => socket)).size, 30);

// RFC 6265 reads each of the first as a day in 1970, and the last two as no date and a day in 2069.
const past = [
  'Thu, 01 Jan 1970 00:00:00 UTC',
  'Thu, 01-Jan-70 00:00:00 +0000',
  'thu, 1 jan 1970 0:0:0',
  'Thu Jan 01 1970 00:00:00 GMT+0000 (UTC)',
];
const dates = [...past, 'Thu, 31 Feb 1970 00:00:00 GMT', '1 January 69 00:00:00'];
let cookiesLeft;
const shop = await serve((request, response) => {
  cookiesLeft = request.headers.cookie;
  const expiry = (date) => (request.url === '/logout' ? `; Expires=${date}` : '');
  response
    .setHeader(
      'set-cookie',
      dates.map((date, at) => `c${at}=1${expiry(date)}`),
    )
    .end();
});
await load(
  `export default async () => { for (const path of ['/', '/logout', '/']) await fetch('${shop.url}' + path); };`,
);
assert.equal(cookiesLeft, 'c4=1; c5=1');

const ramp = await load(`
  const began = new Trend('began');
  export const options = {
    vus: 2,
    stages: [[600, 2], [0, 8], [600, 8], [0, 0], [100, 0]].map(([duration, target]) => ({ duration, target })),
    thresholds: { 'began{late:true}': ['count==6'] },
  };
  export default async function ({ id, iteration }) {
    if (iteration === 0) began.add(Date.now(), { late: id > 2 });
    await sleep(0.01);
  }`);
assert.deepEqual([ramp.status, ramp.metrics.vus_max.value], [0, 8], ramp.stdout);
assert.ok(ramp.metrics['began{late:true}'].min >= ramp.result.runs[0].startedAt + 598);
assert.ok(ramp.summary.seconds >= 1.3);

// No HTTP at all: a worker does the work, and records a metric of its own.
const offloaded = await load(
  `
  const source = "import { Counter } from 'heddle/load'; const done = new Counter('done');"
    + "onmessage = () => { done.add(1); postMessage(0); };";
  export default async function (user) {
    user.worker ??= new Worker('data:text/javascript,' + encodeURIComponent(source), { type: 'module' });
    user.worker.postMessage(0);
    await new Promise((resolve) => (user.worker.onmessage = resolve));
  }`,
  '--vus',
  '2',
  '--iterations',
  '50',
);
assert.deepEqual([offloaded.status, offloaded.metrics.iterations.count, offloaded.metrics.done.count], [0, 50, 50]);
assert.doesNotMatch(offloaded.stdout, /http_req/);

// Iterations that never wait must starve neither the clock nor each other.
const spinning = await load('export default async function () {}', '--vus', '3', '--duration', '300ms');
assert.equal(spinning.status, 0);
assert.match(spinning.stdout, /The load generator was the bottleneck/);
