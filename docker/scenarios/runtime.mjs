// Loads heddle itself: half of the users flood a worker with messages, and the rest start and end workers.
//   heddle load runtime.mjs

import { totalmem } from 'node:os';
import { check, Counter, Gauge, Trend } from 'heddle/load';

const FLOOD = 5000;
const MIB = 2 ** 20;

const messages = new Counter('messages');
const workers = new Counter('workers');
const workerStart = new Trend('worker_start', true);
const resident = new Gauge('resident_mib');

export const options = {
  vus: 8,
  duration: process.env.DURATION ?? '10s',
  thresholds: {
    checks: ['rate==1'],
    script_errors: ['count==0'],
    messages: ['count>0'],
    workers: ['count>0'],
    // A leak shows here before the kernel kills the container.
    resident_mib: [`value<${Math.round(((process.constrainedMemory() || totalmem()) * 0.8) / MIB)}`],
  },
};

/** Sends numbered messages all at once, and tells whether they came back in order. */
function echoes(worker, count) {
  const { promise, resolve, reject } = Promise.withResolvers();
  let received = 0;
  worker.onerror = (event) => reject(new Error(event.message));
  worker.onmessage = ({ data }) => {
    if (data.number !== received) resolve(false);
    else if (++received === count) resolve(true);
  };
  for (let number = 0; number < count; number++) worker.postMessage({ number, text: `message ${number}` });
  return promise;
}

async function flood(worker) {
  check(await echoes(worker, FLOOD), { 'a flood comes back whole and in order': Boolean });
  messages.add(2 * FLOOD);
}

async function churn(worker, started) {
  check(await echoes(worker, 1), { 'a new worker answers': Boolean });
  workerStart.add(performance.now() - started);
  // So that terminate() finds it at work.
  worker.postMessage('spin');
}

export default async function (user) {
  const started = performance.now();
  const worker = new Worker(new URL('echo-worker.mjs', import.meta.url), { type: 'module' });
  try {
    await (user.id % 2 ? flood(worker) : churn(worker, started));
  } finally {
    worker.terminate();
  }
  workers.add(1);
  resident.add(process.memoryUsage.rss() / MIB);
}
