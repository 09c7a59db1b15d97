// One surface over Web Workers and node:worker_threads, so a workload runs unchanged anywhere.
// A workload is one file: it is its own worker script. API=node forces node:worker_threads.
const web = typeof Worker === 'function' && process.env.API !== 'node';
const threads = web ? null : await import('node:worker_threads');

/** Runs `main` in the main thread and `worker(port)` in each worker started with `spawn`. */
export async function define(url, { main, worker }) {
  const inWorker = web
    ? typeof WorkerGlobalScope === 'function' || globalThis.Bun?.isMainThread === false
    : !threads.isMainThread;
  if (inWorker) return worker(web ? webPort(globalThis) : nodePort(threads.parentPort));
  await main(() => spawn(new URL(url)));
  process.exit(0);
}

export function spawn(url) {
  const worker = web ? new Worker(url, { type: 'module' }) : new threads.Worker(url);
  return { ...(web ? webPort(worker) : nodePort(worker)), terminate: () => worker.terminate() };
}

function webPort(target) {
  return {
    post: (value, transfer) => (transfer ? target.postMessage(value, transfer) : target.postMessage(value)),
    listen: (handler) => {
      target.onmessage = (event) => handler(event.data);
    },
  };
}

function nodePort(target) {
  let current;
  return {
    post: (value, transfer) => target.postMessage(value, transfer),
    listen(handler) {
      if (!current) target.on('message', (value) => current(value));
      current = handler;
    },
  };
}

export const next = (port) => new Promise((resolve) => port.listen(resolve));

/** Starts `count` workers and waits for the first message of each. */
export async function ready(start, count) {
  const workers = Array.from({ length: count }, start);
  await Promise.all(workers.map(next));
  return workers;
}

export function check(actual, expected) {
  if (actual === expected) return;
  console.error(`wrong result: ${actual}, expected ${expected}`);
  process.exit(1);
}

/** Prints one figure, { value, unit, cpu?, name? }, where lower is better. Name each if a workload has several. */
export const report = (figure) => console.log(JSON.stringify(figure));

/**
 * Warms up on a tenth of the work, then reports wall and whole-process CPU microseconds per operation.
 * Call it as measure(operations, run) or measure(name, operations, run); run(count) does that many operations.
 */
export async function measure(...args) {
  const [name, operations, run] = args.length === 3 ? args : [undefined, ...args];
  if (name && !name.includes(process.env.FIGURE ?? '')) return;
  await run(Math.ceil(operations / 10));
  const cpuBefore = process.cpuUsage();
  const start = performance.now();
  await run(operations);
  const wall = (performance.now() - start) * 1000;
  const { user, system } = process.cpuUsage(cpuBefore);
  report({ name, value: wall / operations, cpu: (user + system) / operations, unit: 'us' });
}

/** Sends `make(i)` to an echoing worker and waits for it, `count` times. */
export function bounce(worker, count, make, verify) {
  return new Promise((done) => {
    let i = 0;
    worker.listen((value) => {
      verify(value, i);
      if (++i === count) done();
      else worker.post(make(i));
    });
    worker.post(make(0));
  });
}

export function echo(port) {
  port.listen((value) => port.post(value));
  port.post('ready');
}

/** A workload that times round trips to one worker. */
export function roundTrip(url, operations, make, verify) {
  return define(url, {
    worker: echo,
    async main(start) {
      const [worker] = await ready(start, 1);
      await measure(operations, (count) => bounce(worker, count, make, verify));
    },
  });
}
