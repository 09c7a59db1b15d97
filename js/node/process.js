// node:process. Nearly every worker reads `process.env`, so all else waits in node/internal/process until it is used.

const { agent } = require('core/agent');

const native = binding('environment');
const members = () => require('node/internal/process/members');
const changes = () => require('node/internal/process/env');

/** @type {ProxyHandler<object>} */
const environment = {
  get: (target, key) => (typeof key === 'string' ? native.get(key) : undefined) ?? Reflect.get(target, key),
  has: (target, key) => (typeof key === 'string' && native.get(key) !== undefined) || key in target,
  set: (_, key, value) => changes().set(key, value),
  deleteProperty: (_, key) => changes().remove(key),
  defineProperty: (_, key, descriptor) => changes().define(key, descriptor),
  getOwnPropertyDescriptor: (_, key) => changes().describe(key),
  ownKeys: () => changes().names(),
  preventExtensions: () => false,
};

// Stands where EventEmitter.prototype belongs, until something looks there.
/** @type {() => object} */
const emitter = () => require('node/internal/process/emitter').EMITTER;
const placeholder = new Proxy({}, {
  get: (_, key, receiver) => Reflect.get(emitter(), key, receiver),
  has: (_, key) => key in emitter(),
  getPrototypeOf: emitter,
});

const process = {
  __proto__: { __proto__: placeholder, [Symbol.toStringTag]: 'process' },
  env: /** @type {Record<string, string | undefined>} */ (new Proxy({}, environment)),
  get exitCode() {
    return agent.exitCode;
  },
  set exitCode(code) {
    agent.exitCode = members().toExitCode(code);
  },
};

native.defineLazily(
  process,
  'abort allowedNodeEnvironmentFlags arch argv argv0 availableMemory binding chdir config constrainedMemory cpuUsage cwd '
    + 'dlopen emitWarning execArgv execPath exit features getBuiltinModule getegid geteuid getgid getgroups getuid hrtime '
    + 'kill memoryUsage nextTick pid platform ppid release resourceUsage stderr stdin stdout threadCpuUsage title umask '
    + 'uptime version versions',
  (name) => members().create(name),
);

module.exports = /** @type {import('node/internal/process/members').Process} */ (/** @type {unknown} */ (process));
