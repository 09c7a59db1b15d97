// What a serving worker runs in place of its script: it loads and installs that script, then obeys the supervisor.

const { callsOver } = require('agents/calls');
const { agent, exit } = require('core/agent');
const { loaded } = require('core/require');
const { drain, startServing } = require('heddle/serve/exchange');
const { leaveUndecided, useMainScope, useServiceScope } = require('heddle/serve/global-scope');
const { write } = require('base/stdio');
const scope = require('web/service-worker/scope');

const modules = binding('modules');

/** @typedef {import('heddle/serve/exchange').Handler} Handler */
/** @typedef {'SIGTERM' | 'SIGINT'} StopSignal */
/**
 * The answer to each of the supervisor's calls.
 * @typedef {object} Status
 * @property {string} [failure] why the script could not be installed
 * @property {string} [url] where it serves, once it is installed
 * @property {string[]} [files] those loaded so far, if they are watched
 */

const DEFAULT_HOST = '127.0.0.1';
const DEFAULT_PORT = 8000;
/** A program that has called `listen()` gets this long to finish its top level, which may never end. */
const TOP_LEVEL_MILLISECONDS = 1000;
/** One whose first `listen()` was moved gets this long to ask for that port in another. */
const SECOND_LISTEN_MILLISECONDS = 1000;
/** One that has been idle for this long is not going to call it. */
const GIVE_UP_MILLISECONDS = 1000;
/** One that has been idle for this long after its SIGTERM listeners has finished. */
const LAST_WORK_MILLISECONDS = 40;

/** @type {import('heddle/serve/supervisor').Options} */
let options;
/** @type {InstanceType<typeof import('agents/calls').Calls>} */
let supervisor;
/** Made by the first `listen()`. @type {InstanceType<typeof import('heddle/serve/listening').Listening> | undefined} */
let listening;
/** Of a script that answers fetch requests. @type {{ handler: Handler, listener: number } | undefined} */
let fetching;
let isNodeProgram = false;
let hadUncaughtError = false;
let hasRaisedSignal = false;
let isServing = false;
/** @type {PromiseWithResolvers<void>} */
const firstListen = Promise.withResolvers();

const waits = () => require('heddle/serve/listening');

/**
 * node:net calls this for each `listen()`. Returns whether it will call `done`.
 * @param {import('node/internal/net/listen-handle').ListenRequest} request
 * @param {(error: unknown, handle?: unknown) => void} done
 */
function shareListener(request, done) {
  const servers = (listening ??= new (waits().Listening)(options, supervisor));
  if (isServing) servers.serve(isNodeProgram);
  const acquired = servers.acquire(request);
  acquired?.then((handle) => {
    done(null, handle);
    servers.onListening(handle);
    firstListen.resolve();
  }, done);
  return acquired !== undefined;
}

/**
 * base/uncaught calls this. A Node program ends, as it would in Node, and a fetch script carries on.
 * @param {unknown} _error @param {import('base/error-report').Report} report
 */
function die(_error, report) {
  hadUncaughtError = true;
  try {
    write(2, `${report.text}\n`);
  } catch {}
  if (isNodeProgram) exit(1);
}

function becomeNodeProgram() {
  isNodeProgram = true;
  useMainScope();
  if (hadUncaughtError) exit(1);
}

/** @param {string} message */
const startFailure = (message) => Object.assign(new TypeError(message), { loadFailed: true });

/** @param {import('web/fetch/request').Request} request */
function dispatch(request) {
  const outcome = scope.dispatchFetch(request);
  if (outcome === undefined) throw new TypeError('No fetch listener called respondWith()');
  return outcome;
}

/** Runs the script as the main module, and gives its default export. */
async function evaluate() {
  await modules.runEntry(agent.url, {});
  return (await modules.importModule(agent.url, agent.url))[0].default;
}

/** @param {any} app @returns {Promise<string>} */
async function installFetch(app) {
  useServiceScope();
  await scope.runLifeCycleEvent('install');
  await scope.runLifeCycleEvent('activate');
  const isExported = typeof app?.fetch === 'function';
  const env = isExported ? require('node/process').env : undefined;
  const context = Object.freeze({ waitUntil: (/** @type {unknown} */ promise) => void scope.extend(promise) });
  /** @type {Handler} */
  const handler = isExported ? (request) => app.fetch(request, env, context) : dispatch;
  const address = [options.host ?? DEFAULT_HOST, options.port ?? DEFAULT_PORT];
  const { id, place } = await supervisor.call('openForFetch', address).catch((error) => {
    throw startFailure(error.message);
  });
  fetching = { handler, listener: id };
  return `${options.cert === null ? 'http' : 'https'}://${place}/`;
}

/** Waits for its `listen()`. @returns {Promise<string>} */
async function installNodeProgram() {
  becomeNodeProgram();
  const hasListened = () => listening?.first !== undefined || listening?.refusal !== undefined;
  await waits().idleFor(GIVE_UP_MILLISECONDS, hasListened);
  if (listening?.refusal !== undefined) throw startFailure(listening.refusal);
  const handle = listening?.first;
  if (handle === undefined) {
    throw startFailure(`${agent.url} must have \`export default { fetch }\`, listen for fetch events or call listen()`);
  }
  if (options.cert !== null) {
    throw startFailure('--cert is for fetch handlers. Give the certificate to https.createServer() instead');
  }
  const { opened, owner, httpConnections } = handle;
  if (handle.isPipe) return `unix:${opened.place}`;
  const isSecure = typeof owner.setSecureContext === 'function';
  const scheme = httpConnections === undefined ? (isSecure ? 'tls' : 'tcp') : isSecure ? 'https' : 'http';
  return `${scheme}://${opened.place}/`;
}

/** Resolves to the URL at which the script will serve. @param {boolean} isFirstStart */
async function install(isFirstStart) {
  if (options.port !== null) require('node/process').env.PORT = `${options.port}`;
  leaveUndecided();
  const evaluation = evaluate();
  const app = await Promise.race([evaluation, firstListen.promise.then(() => waits().sleep(TOP_LEVEL_MILLISECONDS))]);
  evaluation.catch(require('core/loop').reportException);
  if (typeof app?.fetch !== 'function' && !scope.hasFetchListener()) {
    const url = await installNodeProgram();
    if (isFirstStart && listening?.hasMovedPort) await waits().sleep(SECOND_LISTEN_MILLISECONDS);
    return url;
  }
  // A script with both serves the port through its own server, if that is the port which it asked for.
  if (listening?.askedPort === (options.port ?? DEFAULT_PORT)) return installNodeProgram();
  if (listening?.hasMovedPort) {
    supervisor.tell('stopMovingListen');
    return '';
  }
  options.movesFirstListen = false;
  return installFetch(app);
}

/**
 * Calls the script's listeners for the signal, or else those for SIGTERM. Returns whether there were any.
 * The drain waits for what they return.
 * @param {StopSignal} received
 */
function announceDrain(received) {
  const process = loaded('node/process');
  if (process === undefined) return false;
  const signal = process.listenerCount(received) > 0 ? received : 'SIGTERM';
  const { SIGNALS } = require('node/internal/process/signals');
  const listeners = process.rawListeners(signal);
  const { kill } = process;
  // Libraries clean up and then raise the signal again. They mean this worker, and not the whole server.
  process.kill = (/** @type {number} */ pid, /** @type {string | number} */ sent = 'SIGTERM') => {
    if (pid !== process.pid || (SIGNALS[sent] ?? sent) !== SIGNALS[signal]) return kill(pid, sent);
    return (hasRaisedSignal = true);
  };
  for (const listener of listeners) {
    scope.extend(Promise.try(() => Reflect.apply(listener, process, [signal, SIGNALS[signal]])));
  }
  return listeners.length > 0;
}

/** @param {StopSignal} signal @param {unknown} connectionsClosed */
async function finish(signal, connectionsClosed) {
  // A Node program's listeners close its database and exit, which would fail the requests in progress.
  if (isNodeProgram) await listening?.answered(options.drainTimeout / 2);
  const hasListeners = announceDrain(signal);
  listening?.endUpgraded();
  await connectionsClosed;
  await scope.settled();
  if (!isNodeProgram || !hasListeners) return;
  await waits().idleFor(LAST_WORK_MILLISECONDS, () => hasRaisedSignal);
  if (!hasRaisedSignal) exit();
}

/** @param {import('heddle/serve/supervisor').Options} given */
function start(given) {
  options = given;
  const endpoint = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);
  /** @param {Status} [outcome] @returns {Status} */
  const status = (outcome) => ({ ...outcome, files: options.watch ? modules.loadedFiles() : undefined });
  /** @type {unknown} */
  let connectionsClosed;
  /** @type {Promise<unknown> | undefined} */
  let handedOver;

  supervisor = callsOver(endpoint, {
    /** @param {boolean} isFirstStart */
    async install(isFirstStart) {
      try {
        return status({ url: await install(isFirstStart) });
      } catch (error) {
        return status({ failure: require('base/error-report').describeError(error).text });
      }
    },
    ping: () => status(),
    serve() {
      if (fetching !== undefined) startServing(fetching.handler, options, fetching.listener);
      isServing = true;
      listening?.serve(isNodeProgram);
      return status();
    },
    stopAccepting() {
      const servers = listening;
      handedOver = servers?.stopAccepting();
      connectionsClosed = Promise.all([drain(), handedOver?.then(() => servers?.windDown())]);
      return status();
    },
    /** @param {StopSignal} signal */
    async finish(signal) {
      if (handedOver !== undefined) await handedOver;
      await finish(signal, connectionsClosed);
      return status();
    },
  });
  endpoint.listen();
}

module.exports = { start, shareListener, die };
