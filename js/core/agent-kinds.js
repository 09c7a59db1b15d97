// What each kind of agent is. A start record names a row, and other code asks `agent.traits` for the trait that it needs.

/**
 * @typedef {object} Traits
 * @property {string} label its kind in `stats()`, traces and profiles
 * @property {string | undefined} entry a built-in module whose `start(data, record)` runs in place of the script
 * @property {'main' | 'dedicated' | 'service' | undefined} globalScope what its global object is before that
 * @property {boolean} ownsProcess it hears signals, reads standard input and sets the exit status
 * @property {boolean} isMainThread as node:worker_threads says: its script is the program
 * @property {boolean} followsHtml where HTML and Node disagree, as on timers and on a script that does not load
 * @property {boolean} endsWhenIdle it ends once it has nothing to do. Otherwise it keeps its creator alive while it is
 *   busy, and waits for messages while it is not.
 * @property {boolean} outlivesCreator it does not end with its creator, and keeps the main program alive in its place
 * @property {boolean} isCollectable it ends if it is idle and nobody can reach it
 * @property {'exit' | 'parent' | 'fatal' | 'print'} uncaught an error that no listener handles ends the process, goes to
 *   the parent, ends the agent and goes to the parent, or is printed
 * @property {'window' | 'worker' | 'sharedworker' | undefined} clientType as service workers see it; they have none
 */

/** The defaults are a web worker's. @param {string} label @param {Partial<Traits>} traits @returns {Traits} */
const kind = (label, traits) => ({
  label,
  entry: traits.entry,
  globalScope: traits.globalScope,
  ownsProcess: traits.ownsProcess ?? false,
  isMainThread: traits.isMainThread ?? traits.ownsProcess ?? false,
  followsHtml: traits.followsHtml ?? true,
  endsWhenIdle: traits.endsWhenIdle ?? false,
  outlivesCreator: traits.outlivesCreator ?? false,
  isCollectable: traits.isCollectable ?? false,
  uncaught: traits.uncaught ?? 'parent',
  clientType: traits.globalScope === 'service' ? undefined : (traits.clientType ?? 'worker'),
});

/** @param {string} [entry] */
const main = (entry) =>
  kind('main', {
    entry,
    globalScope: 'main',
    ownsProcess: true,
    followsHtml: false,
    uncaught: 'exit',
    clientType: 'window',
  });

const KINDS = {
  main: main(),
  evaluation: main('node/internal/process/evaluate'),
  dedicated: kind('dedicated', { globalScope: 'dedicated', isCollectable: true }),
  shared: kind('shared', {
    entry: 'web/shared-worker/scope',
    outlivesCreator: true,
    uncaught: 'print',
    clientType: 'sharedworker',
  }),
  service: kind('service', { entry: 'web/service-worker/inside', globalScope: 'service', outlivesCreator: true }),
  registrar: kind('dedicated', {
    entry: 'web/service-worker/registrar',
    globalScope: 'dedicated',
    outlivesCreator: true,
  }),
  thread: kind('thread', {
    entry: 'node/internal/threads/inside',
    followsHtml: false,
    endsWhenIdle: true,
    uncaught: 'fatal',
  }),
  testRunner: main('heddle/test/command'),
  testFile: kind('test', {
    entry: 'node/internal/test/file-worker',
    isMainThread: true,
    globalScope: 'main',
    followsHtml: false,
    endsWhenIdle: true,
    uncaught: 'exit',
  }),
  watcher: main('node/internal/process/watch'),
  check: main('node/internal/process/check'),
  repl: main('node/internal/process/interactive'),
  pool: kind('pool', { entry: 'heddle/pool/inside' }),
  embedded: kind('embedded', { entry: 'agents/embedded' }),
  serveSupervisor: main('heddle/serve/supervisor'),
  serveWorker: kind('service', {
    entry: 'heddle/serve/agent',
    globalScope: 'service',
    isMainThread: true,
    uncaught: 'fatal',
  }),
  loadCoordinator: main('heddle/load/coordinator'),
  loadWorker: kind('dedicated', { entry: 'heddle/load/agent', globalScope: 'dedicated' }),
};

/** @typedef {keyof typeof KINDS} Kind */

module.exports = { KINDS };
