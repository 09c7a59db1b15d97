// What a serving worker runs in place of its script: it loads and installs that script, then obeys the supervisor.

const { agent } = require('core/agent');
const { loaded } = require('core/require');
const { drain, startServing } = require('heddle/serve/exchange');
const scope = require('web/service-worker/scope');

const modules = binding('modules');

/** @typedef {import('heddle/serve/exchange').Handler} Handler */
/** @typedef {'SIGTERM' | 'SIGINT'} StopSignal */
/** A signal asks for a drain. @typedef {'serve' | 'ping' | StopSignal} Command */
/**
 * @typedef {object} Status
 * @property {'installed' | 'failed' | 'serving' | 'draining' | 'drained' | 'pong'} type
 * @property {string} [reason] of a failure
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
  /** @param {Status['type']} type @param {string} [reason] */
  const report = (type, reason) =>
    supervisor.control({ type, reason, files: options.watch ? modules.loadedFiles() : undefined });

  /** @param {Handler} handler @param {Command} command */
  async function execute(handler, command) {
    if (command === 'ping') return report('pong');
    if (command === 'serve') {
      startServing(handler, options);
      return report('serving');
    }
    const closed = drain();
    report('draining');
    announceDrain(command);
    await closed;
    await scope.settled();
    return report('drained');
  }

  install().then(
    (handler) => {
      supervisor.onControl = (command) => execute(handler, command);
      supervisor.listen();
      report('installed');
    },
    (error) => report('failed', require('base/error-report').describeError(error).text),
  );
}

module.exports = { start };
