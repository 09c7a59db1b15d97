// What Node's flags do in each agent. natives/system/src/flags/ has their table, and reads them.

const { agent } = require('core/agent');
const { queueTask, reportException } = require('core/loop');
const { loaded } = require('core/require');

const process = () => require('node/process');
const warnings = () => require('node/internal/process/warnings').settings;
/** @type {(id: string) => any} */
const builtin = (id) => process().getBuiltinModule(id);

/** @param {string} name @param {unknown} [value] */
const setter =
  (name, value = true) =>
  () =>
    Reflect.set(process(), name, value);

/** @param {string} mode */
function disableProto(mode) {
  Reflect.deleteProperty(Object.prototype, '__proto__');
  if (mode === 'delete') return;
  const refuse = () => {
    throw require('base/errors').nodeError(Error, 'ERR_PROTO_ACCESS', 'Object.prototype.__proto__ has been disabled');
  };
  // oxlint-disable-next-line no-extend-native -- what the flag is for
  Object.defineProperty(Object.prototype, '__proto__', { get: refuse, set: refuse, configurable: true });
}

/** @param {string} mode */
function handleRejections(mode) {
  /** @param {any} reason */
  function warn(reason) {
    const text = typeof reason?.stack === 'string' ? reason.stack : require('base/inspect').inspect(reason);
    process().emitWarning(text, 'UnhandledPromiseRejectionWarning');
  }
  /** @param {Promise<unknown>} promise @param {unknown} reason @param {() => void} raise */
  function policy(promise, reason, raise) {
    if (mode === 'strict') raise();
    const wasHeard = agent.emit('unhandledRejection', reason, promise);
    if (mode === 'warn' || (!wasHeard && mode !== 'none')) warn(reason);
    if (!wasHeard && mode === 'warn-with-error-code') agent.exitCode = 1;
  }
  require('base/uncaught').setRejectionPolicy(mode === 'throw' ? undefined : policy);
}

/** @type {Record<string, (value: string) => unknown>} */
const EFFECTS = {
  channel: () => require('node/internal/child-process/forked').connectToParent(),
  conditions: (name) => binding('commonjs').addCondition(name),
  coverage: () => require('node/internal/process/coverage').startCoverage(),
  deprecation: setter('noDeprecation', false),
  'disable-proto': disableProto,
  'disable-warning': (name) => warnings().disabled.add(name),
  'dns-result-order': (order) => builtin('dns').setDefaultResultOrder(order),
  'enable-source-maps': () =>
    require('base/stack-trace').useOrigins((...place) =>
      require('node/internal/process/source-maps').findOrigin(...place),
    ),
  'enable-network-family-autoselection': () => builtin('net').setDefaultAutoSelectFamily(true),
  'network-family-autoselection': () => builtin('net').setDefaultAutoSelectFamily(true),
  'network-family-autoselection-attempt-timeout': (ms) =>
    builtin('net').setDefaultAutoSelectFamilyAttemptTimeout(Number(ms)),
  'no-deprecation': setter('noDeprecation'),
  'no-enable-source-maps': () => loaded('base/stack-trace')?.useOrigins(undefined),
  'no-network-family-autoselection': () => builtin('net').setDefaultAutoSelectFamily(false),
  'no-warnings': () => (warnings().arePrinted = false),
  'redirect-warnings': (path) => (warnings().file = path),
  'stack-trace-limit': (count) => (Error.stackTraceLimit = Number(count)),
  'throw-deprecation': setter('throwDeprecation'),
  title: (title) => Reflect.set(process(), 'title', title),
  'tls-max-v1.2': () => (builtin('tls').DEFAULT_MAX_VERSION = 'TLSv1.2'),
  'tls-max-v1.3': () => (builtin('tls').DEFAULT_MAX_VERSION = 'TLSv1.3'),
  'tls-min-v1.2': () => (builtin('tls').DEFAULT_MIN_VERSION = 'TLSv1.2'),
  'tls-min-v1.3': () => (builtin('tls').DEFAULT_MIN_VERSION = 'TLSv1.3'),
  'trace-deprecation': setter('traceDeprecation'),
  'trace-warnings': setter('traceProcessWarnings'),
  'unhandled-rejections': handleRejections,
  warnings: () => (warnings().arePrinted = true),
  watched: () => require('node/internal/process/watch').reportLoads(),
};

/** @param {string[]} specifiers @param {string} referrer */
async function importAll(specifiers, referrer) {
  for (const specifier of specifiers) await binding('modules').importModule(specifier, referrer);
}

/**
 * Applies the flags, and loads what --require, --loader and then --import name, from the working directory.
 * @param {AgentFlag[]} flags
 * @param {() => void} proceed called unless one of those throws
 */
function applyFlags(flags, proceed) {
  const passedOn = flags.filter(([name]) => name !== 'channel');
  agent.flags = passedOn.length > 0 ? passedOn : undefined;
  for (const [name, value] of flags) EFFECTS[name]?.(value);

  /** @param {string[]} wanted */
  const valuesOf = (...wanted) => flags.filter(([name]) => wanted.includes(name)).map(([, value]) => value);
  const [required, imported] = [valuesOf('require'), valuesOf('import')];
  const loaders = valuesOf('loader', 'experimental-loader');
  if (required.length + loaders.length + imported.length === 0) return proceed();
  const referrer = binding('modules').resolveEntry('[preload]');
  const caught = binding('agent').callCatching(() => {
    for (const specifier of required)
      require('node/internal/modules/commonjs').moduleAt(binding('commonjs').toPath(referrer)).require(specifier);
    for (const specifier of loaders) require('node/internal/modules/hook-thread').register(specifier, referrer);
  });
  if (caught !== undefined) require('base/uncaught').reportScriptFailure(caught[0], caught[1]);
  else if (imported.length === 0) proceed();
  else importAll(imported, referrer).then(() => queueTask(proceed), reportException);
}

/** `process.allowedNodeEnvironmentFlags`, which takes a name in any of its spellings. */
class AllowedFlags extends Set {
  /** Apart from the set's own contents, which `Set.prototype` can still change. */
  #flags = new Set(binding('flags').allowedInEnvironment());

  static {
    for (const name of ['entries', 'keys', 'values', Symbol.iterator]) {
      /** @this {AllowedFlags} */
      function value() {
        return Reflect.get(this.#flags, name).call(this.#flags);
      }
      Object.defineProperty(this.prototype, name, { value, writable: true, configurable: true });
    }
  }

  constructor() {
    super();
    for (const flag of this.#flags) super.add(flag);
  }

  get size() {
    return this.#flags.size;
  }

  /** @param {Function} callback @param {unknown} [receiver] */
  forEach(callback, receiver) {
    for (const flag of this.#flags) callback.call(receiver, flag, flag, this);
  }

  /** @param {unknown} flag */
  has(flag) {
    if (typeof flag !== 'string') return false;
    const name = flag.replaceAll('_', '-');
    const spellings = name.startsWith('-') ? [name.replace(/=.*/s, '')] : [`--${name}`, `-${name}`];
    return spellings.some((spelling) => this.#flags.has(spelling));
  }

  add() {
    return this;
  }

  delete() {
    return false;
  }

  clear() {}
}

const allowedFlags = () => Object.freeze(new AllowedFlags());

module.exports = { allowedFlags, applyFlags };
