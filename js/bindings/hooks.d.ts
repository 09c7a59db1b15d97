/** The types of the modules in js/core/hooks.js. */
interface HookModules {
  domException: typeof import('base/dom-exception');
  errors: typeof import('base/errors');
  idl: typeof import('base/idl');
  listenerIndex: typeof import('base/listener-index');
  uncaught: typeof import('base/uncaught');
  abort: typeof import('web/abort');
  crypto: typeof import('web/crypto');
  eventKinds: typeof import('web/event-kinds');
  fileReader: typeof import('web/file-reader');
  immediates: typeof import('web/immediates');
  navigator: typeof import('web/navigator');
  performance: typeof import('web/performance');
  serviceWorkerScope: typeof import('web/service-worker/scope');
  timers: typeof import('web/timers');
  wasmStreaming: typeof import('web/wasm-streaming');
  workerLocation: typeof import('web/worker/location');
  workerScripts: typeof import('web/worker/scripts');
  fs: typeof import('node/fs');
  fsPromises: typeof import('node/fs/promises');
  consoleClass: typeof import('node/internal/console-class');
  flags: typeof import('node/internal/process/flags');
  warnings: typeof import('node/internal/process/warnings');
  perfHooks: typeof import('node/perf_hooks');
  process: typeof import('node/process');
  nodeUrl: typeof import('node/url');
}
