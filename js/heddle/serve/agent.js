// What a serving worker runs in place of its script: it loads and installs that script, then obeys the supervisor.

const { agent } = require('core/agent');
const { drain, startServing } = require('heddle/serve/exchange');
const scope = require('web/service-worker/scope');

const modules = binding('modules');

/** @typedef {import('heddle/serve/exchange').Handler} Handler */
/** @typedef {'serve' | 'drain' | 'ping'} Order */
/**
 * @typedef {object} News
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

/** @param {import('heddle/serve/supervisor').Options} options */
function start(options) {
  const supervisor = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);
  /** @param {News['type']} type @param {string} [reason] */
  const tell = (type, reason) =>
    supervisor.control({ type, reason, files: options.watch ? modules.loadedFiles() : undefined });

  /** @param {Handler} handler @param {Order} order */
  async function obey(handler, order) {
    if (order === 'ping') return tell('pong');
    if (order === 'serve') {
      startServing(handler, options);
      return tell('serving');
    }
    const closed = drain();
    tell('draining');
    await closed;
    await scope.settled();
    return tell('drained');
  }

  install().then(
    (handler) => {
      supervisor.onControl = (order) => obey(handler, order);
      supervisor.listen();
      tell('installed');
    },
    (error) => tell('failed', require('base/error-report').describeError(error).text),
  );
}

module.exports = { start };
