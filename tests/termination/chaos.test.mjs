// Spawns, floods, moves ports and terminates at random, and checks that no message is lost, repeated or reordered,
// that every worker ends, and that what they held is released. `make soak` runs it for 20 minutes.
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { Worker as Thread } from 'node:worker_threads';
import { SharedMap } from 'heddle';
import { buildAddon } from '../addons/fixtures/build.mjs';
import { checkWhole } from '../shared-map/fixtures/steps.mjs';
import { seeded } from '../support/random.mjs';
import { nextEvent, sleep } from '../support/workers.mjs';

const SECONDS = Number(process.env.SOAK_SECONDS ?? 2);
const script = new URL('./fixtures/chaos-worker.mjs', import.meta.url);
const folder = mkdtempSync(`${tmpdir()}/heddle-chaos-`);
const addon = buildAddon();
const { below, chance, pick } = seeded(3);
const totals = { workers: 0, messages: 0, moves: 0 };

/** Each stream of numbers is read by one worker after another. `next[0]` is the number that must come next. */
const streams = new Map();
const workers = new Set();
/** Each round has a new one, so one that is never freed shows. */
let cache;

function startWorker() {
  const target = chance(0.5) ? new Worker(script, { type: 'module' }) : new Thread(script);
  const { port1: lifeline, port2 } = new MessageChannel();
  const worker = { target, ended: nextEvent(lifeline, 'close'), isDoomed: false };
  const hear = ({ id, port }) => handOver(streams.get(id), port);
  if (target instanceof Thread) target.on('message', hear);
  else target.onmessage = ({ data }) => hear(data);
  target.postMessage({ lifeline: port2, folder, cache, addon: chance(0.3) ? addon : undefined, seed: below(2 ** 30) }, [
    port2,
  ]);
  workers.add(worker);
  totals.workers++;
}

function terminate(worker) {
  worker.isDoomed = true;
  workers.delete(worker);
  worker.target.terminate();
  return worker.ended;
}

function handOver(stream, port) {
  if (!stream) return port.close();
  stream.reader = pick([...workers]);
  stream.reader.target.postMessage({ id: stream.id, port, next: stream.next, quota: 1 + below(300) }, [port]);
  totals.moves++;
}

let lastId = 0;
function startStream() {
  const { port1, port2 } = new MessageChannel();
  const stream = { id: ++lastId, port: port1, sent: 0, next: new Int32Array(new SharedArrayBuffer(4)) };
  port1.onclose = () => {
    assert.ok(!streams.delete(stream.id) || stream.reader.isDoomed, 'a port closed under a live worker');
    totals.messages += stream.next[0];
  };
  streams.set(stream.id, stream);
  handOver(stream, port2);
}

const PAYLOADS = [
  0,
  'x'.repeat(20_000),
  { a: [1.5, '한'] },
  new Map([[1, /rare/]]),
  new Uint8Array(5000),
  Array.from({ length: 3000 }, (_, i) => ({ i })),
];
function flood(stream) {
  if (stream.sent - Atomics.load(stream.next, 0) > 2000) return;
  for (let count = below(200); count > 0; count--)
    stream.port.postMessage({ number: stream.sent++, payload: chance(0.05) ? pick(PAYLOADS) : 0 });
}

const count = (name) => readdirSync(`/proc/self/${name}`).length;

/** The children of this process, with those that have ended and are not yet reaped. */
function countChildren() {
  const isChild = (id) => {
    try {
      return readFileSync(`/proc/${id}/status`, 'utf8').includes(`\nPPid:\t${process.pid}\n`);
    } catch {
      return false; // It has just gone.
    }
  };
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name) && isChild(name)).length;
}

/** One round ends with everything delivered and everybody gone. */
async function round(seconds) {
  const endings = [];
  cache = new SharedMap({ maxBytes: 16 << 20, ttl: 60_000 }).set('ballast', Buffer.alloc(8 << 20).toString());
  for (const until = performance.now() + seconds * 1000; performance.now() < until; await sleep(below(3))) {
    while (workers.size < 4) startWorker();
    while (streams.size < 6) startStream();
    flood(pick([...streams.values()]));
    if (chance(0.15)) endings.push(terminate(pick([...workers])));
  }
  const isSettled = (stream) => Atomics.load(stream.next, 0) === stream.sent;
  for (const deadline = performance.now() + 20_000; ![...streams.values()].every(isSettled); await sleep(5)) {
    assert.ok(performance.now() < deadline, 'a message was lost');
  }
  for (const stream of streams.values()) stream.port.close();
  streams.clear();
  await Promise.all([...endings, ...[...workers].map(terminate)]);
  cache.forEach(checkWhole);
  // Nested workers and jobs on the I/O pool end a moment after their owners.
  while ((await navigator.locks.query()).held.length > 0) await sleep(5);
  for (const deadline = performance.now() + 20_000; countChildren() > 0; await sleep(20)) {
    assert.ok(performance.now() < deadline, 'a child process was not reaped');
  }
}

const samples = [];
for (let left = SECONDS; left > 0; left -= 30) {
  await round(Math.min(left, 30));
  if (SECONDS <= 30) break;
  await sleep(2500);
  samples.push({
    megabytes: Math.round(process.memoryUsage.rss() / 2 ** 20),
    threads: count('task'),
    descriptors: count('fd'),
  });
  console.log(JSON.stringify({ ...totals, ...samples.at(-1) }));
}
for (const [key, slack] of Object.entries(samples.length > 1 ? { megabytes: 100, threads: 4, descriptors: 4 } : {})) {
  assert.ok(samples.at(-1)[key] <= samples[samples.length >> 2][key] + slack, `${key} grew`);
}
assert.ok(totals.workers > 4 && totals.moves > 6, 'nothing happened');
rmSync(folder, { recursive: true, maxRetries: 5 });
