// Runs inside the runtime under test: loads one WPT test and writes down its results.
import { readFileSync, writeFileSync } from 'node:fs';
import process from 'node:process';
import { runInThisContext } from 'node:vm';

const STATUSES = ['pass', 'failed', 'timed out', 'not run', 'precondition failed'];
const { setTimeout } = globalThis;

const summarize = ({ name, status, message }) =>
  status === 0 ? { name } : { name, fault: String(message ?? STATUSES[status]).slice(0, 400) };

function runScript({ file, code = readFileSync(file, 'utf8') }) {
  try {
    runInThisContext(code, { filename: `file://${file}` });
  } catch (error) {
    if (!globalThis.reportError) throw error;
    reportError(error);
  }
}

const locationOf = ({ href, origin, protocol, host, hostname, port, pathname, search, hash }) => ({
  href,
  origin,
  protocol,
  host,
  hostname,
  port,
  pathname,
  search,
  hash,
  toString: () => href,
});

/** What the harness and the helper scripts expect of any scope. A page also gets `window` and `name`. */
function prepareScope(job) {
  globalThis.self ??= globalThis;
  globalThis.location ??= locationOf(new URL(job.variant, job.url));
  globalThis.GLOBAL = { isWindow: () => false, isWorker: () => job.scope !== 'main', isShadowRealm: () => false };
  globalThis.META_TITLE = job.title;
  if (job.page) Object.assign(globalThis, { window: globalThis, name: '' });
  if (job.peer) assistPeer(job);
}

/** Peers have no base URL, not all fetch files, and they end on an uncaught error. Spare them those failures. */
function assistPeer(job) {
  const base = job.url;
  const isRelative = (url) => typeof url === 'string' && !URL.canParse(url) && URL.canParse(url, base);
  globalThis.fetch = new Proxy(fetch, {
    apply: (target, self, args) =>
      isRelative(args[0])
        ? Promise.resolve().then(() => new Response(readFileSync(new URL(args[0], base))))
        : Reflect.apply(target, self, args),
  });
  if (globalThis.Worker) {
    const resolveFirst = (arg, index) => (index === 0 && isRelative(arg) ? new URL(arg, base).href : arg);
    globalThis.Worker = new Proxy(Worker, { construct: (Class, args) => new Class(...args.map(resolveFirst)) });
  }
  process.on('uncaughtException', () => {}).on('unhandledRejection', () => {});
}

export function runInPeerWorker(job) {
  const post = postMessage.bind(globalThis);
  prepareScope(job);
  runScript({ file: job.harness });
  self.add_completion_callback((tests, status) =>
    post({ type: 'complete', tests: tests.map((test) => test.structured_clone()), status: status.structured_clone() }),
  );
  job.scripts.forEach(runScript);
  self.done();
}

/** Returns a function that gives up on the test. */
function startHere(job, finish) {
  runScript({ file: job.harness });
  self.setup({ explicit_timeout: true });
  self.add_completion_callback(finish);
  const giveUp = self.timeout;
  job.scripts.forEach(runScript);
  return giveUp;
}

function startInWorker(job, finish) {
  const url = job.workerUrl + job.variant;
  const options = { type: job.workerUrl.endsWith('.mjs') ? 'module' : 'classic' };
  const worker = job.scope === 'shared' ? new SharedWorker(url, options) : new Worker(url, options);
  const tests = [];
  let lastError;
  const giveUp = () => finish(tests.filter(Boolean), { status: 2, message: lastError });
  (worker.port ?? worker).onmessage = ({ data }) => {
    if (data?.type === 'complete') finish(data.tests, data.status);
    else if (data?.test) tests[data.test.index] = data.test;
  };
  worker.onerror = (event) => {
    event.preventDefault();
    lastError = event.message ?? 'the worker did not start';
    if (tests.length === 0) setTimeout(giveUp, 500);
  };
  return giveUp;
}

export function runInMain(job) {
  function finish(tests, { status, message }) {
    const error = status === 0 ? undefined : String(message ?? STATUSES[status]);
    writeFileSync(job.report, JSON.stringify({ subtests: tests.map(summarize), error }));
    process.exit(0);
  }
  prepareScope(job);
  try {
    const giveUp = (job.scope === 'main' ? startHere : startInWorker)(job, finish);
    setTimeout(giveUp, job.seconds * 1000).unref?.();
    // A page stays open for what holds no process open, such as AbortSignal.timeout.
    process.once('beforeExit', () => setTimeout(giveUp, 1000));
  } catch (error) {
    finish([], { status: 1, message: error?.stack ?? error });
  }
}
