// The global object's properties. Most load on first use, and are data properties to scripts all the same.

const { defineProperty, globalObject } = require('core/intrinsics');
const { load } = require('core/require');

/** For each built-in module, those of its exports that are global. @type {Record<string, string>} */
const IN_EVERY_AGENT = {
  'node/buffer': 'Buffer',
  'web/abort': 'AbortController AbortSignal',
  'web/base64': 'atob btoa',
  'web/blob': 'Blob File',
  'web/broadcast-channel': 'BroadcastChannel',
  'web/cache-storage': 'Cache CacheStorage caches',
  'web/compression': 'CompressionStream DecompressionStream',
  'web/console': 'console',
  'web/crypto': 'Crypto CryptoKey SubtleCrypto crypto',
  'base/dom-exception': 'DOMException QuotaExceededError',
  'web/encoding': 'TextDecoder TextEncoder',
  'web/encoding-streams': 'TextDecoderStream TextEncoderStream',
  'web/event-kinds': 'CloseEvent CustomEvent ErrorEvent ProgressEvent PromiseRejectionEvent',
  'web/fetch': 'fetch',
  'web/fetch/form-data': 'FormData',
  'web/fetch/headers': 'Headers',
  'web/fetch/request': 'Request',
  'web/fetch/response': 'Response',
  'web/file-reader': 'FileReader',
  'web/frames': 'IdleDeadline cancelAnimationFrame cancelIdleCallback requestAnimationFrame requestIdleCallback',
  'web/immediates': 'clearImmediate setImmediate',
  'web/locks': 'Lock LockManager',
  'web/message-port': 'MessageChannel MessagePort',
  'web/navigator': 'navigator',
  'web/performance': 'Performance performance',
  'web/performance-timeline':
    'PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver PerformanceObserverEntryList',
  'web/scheduler': 'Scheduler TaskController TaskPriorityChangeEvent TaskSignal scheduler',
  'web/service-worker/container': 'ServiceWorker ServiceWorkerContainer ServiceWorkerRegistration',
  'web/shared-worker': 'SharedWorker',
  'web/streams':
    'ByteLengthQueuingStrategy CountQueuingStrategy ReadableByteStreamController ReadableStream ' +
    'ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController ReadableStreamDefaultReader ' +
    'TransformStream TransformStreamDefaultController WritableStream WritableStreamDefaultController ' +
    'WritableStreamDefaultWriter',
  'web/timers': 'clearInterval clearTimeout setInterval setTimeout',
  'web/url': 'URL URLSearchParams',
  'web/url-pattern': 'URLPattern',
  'web/websocket': 'WebSocket',
  'web/worker': 'Worker',
};

/**
 * For each lazy global, the module that exports it, or a function that gives it. Ids cost a context less than closures.
 * @type {Record<string, string | (() => unknown)>}
 */
const sources = Object.create(null);
globalObject[engine.globalLoader] = (/** @type {string} */ name) => {
  const source = sources[name];
  return typeof source === 'string' ? load(source)[name] : source();
};

/** Web IDL hides interfaces and namespaces, and shows the rest. @param {string} name */
const isEnumerable = (name) => name >= 'a' && name !== 'console' && name !== 'process';

/** @param {string} name @param {string | (() => unknown)} source */
function addLazyGlobal(name, source) {
  sources[name] = source;
  engine.defineLazyGlobal(name, isEnumerable(name));
}

/** @param {Record<string, unknown>} values */
function addGlobals(values) {
  for (const name in values) {
    defineProperty(globalObject, name, {
      value: values[name],
      writable: true,
      enumerable: isEnumerable(name),
      configurable: true,
    });
  }
}

delete globalObject.console;
for (const id in IN_EVERY_AGENT) for (const name of IN_EVERY_AGENT[id].split(' ')) addLazyGlobal(name, id);
// Libraries ask these before they use crypto.subtle or share memory.
addGlobals({ isSecureContext: true, crossOriginIsolated: true });
addLazyGlobal('process', () => load('node/process'));

module.exports = { addGlobals, addLazyGlobal };
