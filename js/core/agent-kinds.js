// What each kind of agent is. A start record names a row, and other code asks `agent.traits` for the trait that it needs.

/**
 * @typedef {object} Traits
 * @property {string} label its kind in `stats()`, traces and profiles
 * @property {string | undefined} entry a built-in module whose `start(data, record)` runs in place of the script
 * @property {'main' | 'dedicated' | 'service' | undefined} globalScope what its global object is before that
 * @property {boolean} ownsProcess it hears signals, reads standard input and sets the exit status
 * @property {boolean} followsHtml where HTML and Node disagree, as on timers and on a script that does not load
 * @property {boolean} endsWhenIdle it ends once it has nothing to do. Otherwise it keeps its creator alive while it is
 *   busy, and waits for messages while it is not.
 * @property {boolean} outlivesCreator it does not end with its creator, and keeps the main program alive in its place
 * @property {boolean} isCollectable it ends if it is idle and nobody can reach it
 * @property {'exit' | 'parent' | 'fatal' | 'print'} uncaught an error that no listener handles ends the process, goes to
 *   the parent, ends the agent and goes to the parent, or is printed
 * @property {'window' | 'worker' | 'sharedworker' | undefined} clientType as service workers see it; they have none
 */

/** @type {Traits} */
const WEB_WORKER = {
  label: 'dedicated',
  entry: undefined,
  globalScope: undefined,
  ownsProcess: false,
  followsHtml: true,
  endsWhenIdle: false,
  outlivesCreator: false,
  isCollectable: false,
  uncaught: 'parent',
  clientType: 'worker',
};

/** @type {Traits} */
const MAIN = {
  ...WEB_WORKER,
  label: 'main',
  globalScope: 'main',
  ownsProcess: true,
  followsHtml: false,
  uncaught: 'exit',
  clientType: 'window',
};

/** @type {Traits} */
const SERVICE_WORKER = { ...WEB_WORKER, label: 'service', globalScope: 'service', clientType: undefined };

/** @satisfies {Record<string, Traits>} */
const KINDS = {
  main: MAIN,
  dedicated: { ...WEB_WORKER, globalScope: 'dedicated', isCollectable: true },
  shared: {
    ...WEB_WORKER,
    label: 'shared',
    entry: 'web/shared-worker/scope',
    outlivesCreator: true,
    uncaught: 'print',
    clientType: 'sharedworker',
  },
  service: { ...SERVICE_WORKER, entry: 'web/service-worker/inside', outlivesCreator: true },
  registrar: { ...WEB_WORKER, entry: 'web/service-worker/registrar', globalScope: 'dedicated', outlivesCreator: true },
  thread: {
    ...WEB_WORKER,
    label: 'thread',
    entry: 'node/internal/threads/inside',
    followsHtml: false,
    endsWhenIdle: true,
    uncaught: 'fatal',
  },
  pool: { ...WEB_WORKER, label: 'pool', entry: 'heddle/pool/inside' },
  embedded: { ...WEB_WORKER, label: 'embedded', entry: 'agents/embedded' },
  evaluation: { ...MAIN, entry: 'node/internal/process/evaluate' },
  serveSupervisor: { ...MAIN, entry: 'heddle/serve/supervisor' },
  serveWorker: { ...SERVICE_WORKER, entry: 'heddle/serve/agent' },
  loadCoordinator: { ...MAIN, entry: 'heddle/load/coordinator' },
  loadWorker: { ...WEB_WORKER, entry: 'heddle/load/agent', globalScope: 'dedicated' },
};

/** @typedef {keyof typeof KINDS} Kind */

module.exports = { KINDS };
