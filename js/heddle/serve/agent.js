// What a serving worker runs in place of its script: it loads and installs that script, then obeys the supervisor.

const { callsOver } = require('agents/calls');
const { agent } = require('core/agent');
const { loaded } = require('core/require');
const { drain, startServing } = require('heddle/serve/exchange');
const scope = require('web/service-worker/scope');

const modules = binding('modules');

/** @typedef {import('heddle/serve/exchange').Handler} Handler */
/** @typedef {'SIGTERM' | 'SIGINT'} StopSignal */
/**
 * The answer to each of the supervisor's calls.
 * @typedef {object} Status
 * @property {string} [failure] why the script could not be installed
 * @property {string[]} [files] those loaded so far, if they are watched
 */

/** @param {import('web/fetch/request').Request} request */
function dispatch(request) {
  const outcome = scope.dispatchFetch(request);
  if (outcome === undefined) throw new TypeError('No fetch listener called respondWith()');
  return outcome;
}

/** @returns {Promise<Handler>} */
async function install() {
  const [{ default: app }] = await modules.importModule(agent.url, agent.url);
  const isExported = typeof app?.fetch === 'function';
  if (!isExported && !scope.hasFetchListener()) {
    const message = `${agent.url} must have \`export default { fetch }\` or listen for fetch events`;
    throw Object.assign(new TypeError(message), { loadFailed: true });
  }
  await scope.runLifeCycleEvent('install');
  await scope.runLifeCycleEvent('activate');
  if (!isExported) return dispatch;
  const { env } = require('node/process');
  const context = Object.freeze({ waitUntil: (/** @type {unknown} */ promise) => void scope.extend(promise) });
  return (request) => app.fetch(request, env, context);
}

/**
 * Calls the script's listeners for the signal, or else those for SIGTERM. The drain waits for what they return.
 * @param {StopSignal} received
 */
function announceDrain(received) {
  const process = loaded('node/process');
  if (process === undefined) return;
  const signal = process.listenerCount(received) > 0 ? received : 'SIGTERM';
  const number = require('node/internal/process/signals').SIGNALS[signal];
  for (const listener of process.rawListeners(signal)) {
    scope.extend(Promise.try(() => Reflect.apply(listener, process, [signal, number])));
  }
}

/** @param {import('heddle/serve/supervisor').Options} options */
function start(options) {
  const supervisor = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);
  /** @param {string} [failure] @returns {Status} */
  const status = (failure) => ({ failure, files: options.watch ? modules.loadedFiles() : undefined });
  /** @type {Handler} */
  let handler;
  /** @type {unknown} */
  let connectionsClosed;

  callsOver(supervisor, {
    async install() {
      try {
        handler = await install();
        return status();
      } catch (error) {
        return status(require('base/error-report').describeError(error).text);
      }
    },
    ping: () => status(),
    serve() {
      startServing(handler, options);
      return status();
    },
    stopAccepting() {
      connectionsClosed = drain();
      return status();
    },
    /** @param {StopSignal} signal */
    async finish(signal) {
      announceDrain(signal);
      await connectionsClosed;
      await scope.settled();
      return status();
    },
  });
  supervisor.listen();
}

module.exports = { start };
