// The modules that an earlier layer may call. Apart from this table, the globals and the kinds of agents, a module names
// only those of its own layer and the ones before: tools/check-layers.mjs sees to that.

const { load, loaded } = require('core/require');

const HOOKS = {
  // What the core leaves out of the snapshot: its rare paths.
  domException: 'base/dom-exception',
  errors: 'base/errors',
  idl: 'base/idl',
  listenerIndex: 'base/listener-index',
  uncaught: 'base/uncaught',
  // Web APIs that the loop, events and the global scope lead to.
  abort: 'web/abort',
  crypto: 'web/crypto',
  eventKinds: 'web/event-kinds',
  fileReader: 'web/file-reader',
  immediates: 'web/immediates',
  navigator: 'web/navigator',
  performance: 'web/performance',
  serviceWorkerScope: 'web/service-worker/scope',
  timers: 'web/timers',
  wasmStreaming: 'web/wasm-streaming',
  workerLocation: 'web/worker/location',
  workerScripts: 'web/worker/scripts',
  // What Node adds to web APIs: files behind URLs, warnings, members of `console` and `performance`, and
  // the sockets and channels where packages mock or trace `fetch`.
  fs: 'node/fs',
  fsPromises: 'node/fs/promises',
  netSocket: 'node/internal/net/socket',
  consoleClass: 'node/internal/console-class',
  diagnostics: 'node/diagnostics_channel',
  flags: 'node/internal/process/flags',
  warnings: 'node/internal/process/warnings',
  perfHooks: 'node/perf_hooks',
  process: 'node/process',
  nodeUrl: 'node/url',
};

/** Loads the module. @template {keyof typeof HOOKS} Name @param {Name} name @returns {HookModules[Name]} */
const hook = (name) => load(HOOKS[name]);

/** The module, if something has loaded it. @param {keyof typeof HOOKS} name */
const loadedHook = (name) => loaded(HOOKS[name]);

module.exports = { HOOKS, hook, loadedHook };
