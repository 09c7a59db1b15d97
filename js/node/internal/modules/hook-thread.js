// module.register: asynchronous hooks, on a thread of their own. The agent that registered them blocks while they work.

const { agent } = require('core/agent');
const { endpointOf } = require('web/message-port');
const steps = require('node/internal/modules/hook-steps');
const { setEnd } = require('node/internal/modules/hooks');
const { toAttributes } = require('node/internal/vm/imports');
const threads = require('node/worker_threads');

/** @typedef {import('node/internal/modules/hook-steps').Step} Step */

/** A thread that runs out of memory cannot say so, and so a waiting agent looks this often. */
const CHECK_MILLISECONDS = 100;

/** @type {((method: string, parameters: unknown[], transferList?: any[]) => any) | undefined} */
let ask;

function startThread() {
  const { port1: port, port2 } = new threads.MessageChannel();
  const replies = new Int32Array(new SharedArrayBuffer(4));
  const { flags } = agent;
  // What --import loads would register its hooks again, without end.
  agent.flags = flags?.filter(([name]) => !['import', 'require', 'loader', 'experimental-loader'].includes(name));
  try {
    const source = "process.getBuiltinModule('module')[Symbol.for('heddle.serveHooks')]()";
    const options = { eval: true, env: threads.SHARE_ENV, workerData: { port: port2, replies }, transferList: [port2] };
    new (Reflect.get(threads, 'Worker'))(source, options).unref();
  } finally {
    agent.flags = flags;
  }
  /** @type {NonNullable<typeof ask>} */
  function call(method, parameters, transferList) {
    port.postMessage([method, parameters], transferList);
    let reply;
    for (let seen = 0; (seen = Atomics.load(replies, 0)), !(reply = threads.receiveMessageOnPort(port));) {
      if (binding('ports').hasEnded(endpointOf(port).id))
        throw new Error("The thread of module.register's hooks has ended; it may have run out of memory");
      Atomics.wait(replies, 0, seen, CHECK_MILLISECONDS);
    }
    const [outcome, value] = /** @type {[string, any]} */ (reply.message);
    if (outcome === 'exit') require('node/process').exit(value);
    if (outcome === 'error') throw require('agents/errors').unpackError(value);
    return value;
  }
  setEnd({ resolve: (...request) => call('resolve', request), load: (...request) => call('load', request) });
  return call;
}

/** @param {string | { href: string }} specifier @param {any} [parent] its URL, or the options @param {any} [options] */
function register(specifier, parent, options) {
  if (typeof parent === 'object' && parent !== null && !('href' in parent))
    [options, parent] = [parent, parent.parentURL];
  const context = {
    conditions: steps.conditionsFor('import'),
    importAttributes: {},
    parentURL: `${parent ?? 'data:'}`,
  };
  (ask ??= startThread())('register', [`${specifier}`, context, options?.data], options?.transferList);
}

/** The thread's side. */
function serve() {
  const process = require('node/process');
  const { port, replies } = /** @type {any} */ (threads.workerData);
  /** @type {{ resolve?: Step, load?: Step }[]} */
  const hooks = [];
  /** As in Node, CommonJS comes without its text, which leaves it to `require`. @type {Step} */
  function ownLoad(url, context) {
    const answer = steps.load(url, context);
    if (answer.format === 'commonjs') answer.source = null;
    else if (answer.source !== null) answer.source = require('node/buffer').Buffer.from(answer.source);
    return answer;
  }
  /** @type {Step} */
  const resolve = (specifier, context) => steps.chain('resolve', hooks, steps.resolve, true)(specifier, context);
  /** @type {Step} */
  const load = (url, context) => steps.chain('load', hooks, ownLoad, true)(url, context);

  // This thread cannot block on itself, so a module of hooks goes through the earlier hooks before it is imported.
  const [resolved, fetched] = [new Map(), new Map()];
  setEnd({
    resolve: (specifier, context) =>
      resolved.get(`${context.parentURL} ${specifier}`) ?? steps.resolve(specifier, context),
    load: (url, context) => fetched.get(url) ?? steps.load(url, context),
  });
  /** @param {string} specifier @param {Parameters<Step>[1]} context */
  async function prefetch(specifier, context) {
    const found = await resolve(specifier, { ...context });
    resolved.set(`${context.parentURL} ${specifier}`, found);
    if (fetched.has(found.url)) return found.url;
    const answer = await load(found.url, { ...context, format: found.format });
    fetched.set(found.url, answer);
    if (answer.format !== 'module') return found.url;
    const [compiled] = binding('vm').compileModule(`${steps.textOf(answer)}`, found.url, 0, 0);
    for (const [request, pairs] of binding('vm').moduleRequests(compiled)) {
      await prefetch(request, { ...context, importAttributes: toAttributes(pairs), parentURL: found.url });
    }
    return found.url;
  }
  /** @param {string} specifier @param {any} context @param {unknown} data */
  async function add(specifier, context, data) {
    const url = await prefetch(specifier, context);
    const [exported] = await binding('modules').importModule(url, url);
    hooks.push(exported);
    await exported.initialize?.(data);
  }
  /** Those that a module of hooks registers in its turn. @type {Promise<void>[]} */
  const nested = [];
  ask = (_, parameters) => void nested.push(Reflect.apply(add, undefined, parameters));

  /** The request that the agent waits for. @type {unknown} */
  let pending;
  /** @param {string} outcome @param {unknown} value */
  function reply(outcome, value) {
    port.postMessage([outcome, value]);
    pending = undefined;
    port.ref();
    Atomics.add(replies, 0, 1);
    Atomics.notify(replies, 0);
  }
  const fail = (/** @type {unknown} */ error) => reply('error', require('agents/errors').packError(error));
  /** @type {Record<string, Function>} */
  const methods = { register: add, resolve, load };
  port.on('message', async (/** @type {[string, unknown[]]} */ [method, parameters]) => {
    pending = parameters;
    // So that a hook which can never settle is noticed.
    port.unref();
    try {
      const { url, format, source, importAttributes, responseURL } = (await methods[method](...parameters)) ?? {};
      while (nested.length > 0) await nested.shift();
      // If it was given up, its answer must not be taken for that of a later one.
      if (pending === parameters) reply('value', { url, format, source, importAttributes, responseURL });
    } catch (error) {
      if (pending === parameters) fail(error);
    }
  });
  process.on('beforeExit', () => pending && fail(new Error('A module hook returned a promise that never settles')));
  process.on('uncaughtExceptionMonitor', (/** @type {unknown} */ error) => {
    if (process.listenerCount('uncaughtException') === 0) fail(error);
  });
  process.on('exit', (/** @type {number} */ code) => reply('exit', code));
}

module.exports = { register, serve };
