// The properties of `process` that are more than plain facts, each made on first use.

const { agent, exit: exitAgent } = require('core/agent');
const { loaded } = require('core/require');

const native = () => binding('process');
const errors = () => require('base/errors');
const usage = () => require('node/internal/process/usage');

/** @param {unknown} code */
function toExitCode(code) {
  if (code == null) return undefined;
  const number = typeof code === 'string' && code !== '' && !Number.isNaN(Number(code)) ? Number(code) : code;
  if (!Number.isInteger(number)) errors().checkInteger(number, 'code');
  return /** @type {number} */ (number);
}

/** @param {number | string | null} [code] */
function exit(code) {
  if (code !== undefined) agent.exitCode = toExitCode(code);
  const process = require('node/process');
  if (process.reallyExit !== reallyExit) {
    // Packages replace `reallyExit` to act after every `exit` listener.
    const { emit } = agent;
    agent.emit = (name, ...args) => {
      const wasHeard = emit(name, ...args);
      if (name === 'exit') process.reallyExit(agent.exitCode ?? 0);
      return wasHeard;
    };
  }
  exitAgent(agent.exitCode ?? 0);
}

/** Ends without the `exit` event. signal-exit installs its handlers only where this exists. @param {number} [code] */
function reallyExit(code) {
  agent.emit = () => false;
  exitAgent(code ?? 0);
}

/** A test file's worker stands in for a process, and ends here if it needs a real one. @param {string} deed */
const needsProcess = (deed) => loaded('node/internal/test/file-worker')?.moveToProcess(deed);

/** @param {string} what @returns {never} */
function refuseInWorker(what) {
  needsProcess(`tried ${what.replace('Setting', 'setting')}`);
  throw errors().nodeError(TypeError, 'ERR_WORKER_UNSUPPORTED_OPERATION', `${what} is not supported in workers`);
}

/** @template {Function} T @param {string} name @param {T} method @returns {T} */
function mainOnly(name, method) {
  if (agent.traits.ownsProcess) return method;
  return /** @type {any} */ (Object.assign(() => refuseInWorker(`process.${name}()`), { disabled: true }));
}

/** @param {string} name */
const unbuilt = (name) => () => {
  throw errors().notBuilt(name);
};

/** @param {string} directory */
function chdir(directory) {
  errors().checkType(directory, 'string', 'directory');
  native().chdir(directory);
}

/** @param {number | string} [mask] */
function umask(mask) {
  // Asking the kernel by setting it twice would race with other threads.
  if (mask === undefined) return parseInt(native().status('Umask'), 8);
  if (!agent.traits.ownsProcess) refuseInWorker('Setting process.umask()');
  return native().setUmask(require('node/internal/fs/arguments').toMode(mask, undefined, 'mask'));
}

function commandLine() {
  const { url, traits } = agent;
  const isFile = url.startsWith('file:') && !/\/(\[|%5B)([^/]*eval|stdin)(\]|%5D)(\.ts)?$/.test(url);
  const script = isFile ? [binding('commonjs').toPath(url)] : traits.ownsProcess ? [] : ['[worker eval]'];
  return [require('node/process').execPath, ...script, ...agent.argv];
}

/** @param {string} id */
function getBuiltinModule(id) {
  errors().checkType(id, 'string', 'id');
  const url = binding('commonjs').builtinUrl(id);
  return url && binding('commonjs').loadBuiltin(url);
}

/** @param {keyof typeof import('node/internal/process/credentials')} name */
const credentialSetter = (name) => () =>
  mainOnly(name, (/** @type {unknown} */ id, /** @type {unknown} */ group) =>
    require('node/internal/process/credentials')[name](id, group),
  );

/** @param {'ref' | 'unref'} name */
const referencer = (name) => () => (/** @type {any} */ target) =>
  void (target?.[Symbol.for(`nodejs.${name}`)] ?? target?.[name])?.call(target);

/** @param {((error: unknown) => void) | null} callback */
function setUncaughtExceptionCaptureCallback(callback) {
  if (callback !== null && typeof callback !== 'function') {
    throw errors().invalidType('fn', 'of type function or null', callback);
  }
  const { capture } = require('base/uncaught');
  if (callback && capture.callback) {
    const message = '`process.setupUncaughtExceptionCapture()` was called while a capture callback was already active';
    throw errors().nodeError(Error, 'ERR_UNCAUGHT_EXCEPTION_CAPTURE_ALREADY_SET', message);
  }
  capture.callback = callback;
}

function report() {
  const settings = { compact: false, directory: '', filename: '', excludeEnv: false, excludeNetwork: false };
  for (const name of ['reportOnFatalError', 'reportOnSignal', 'reportOnUncaughtException']) {
    const set = (/** @type {unknown} */ isOn) => isOn && unbuilt(`process.report.${name}`)();
    Object.defineProperty(settings, name, { get: () => false, set, enumerable: true });
  }
  return Object.assign(settings, {
    getReport: (/** @type {Error=} */ error) => require('node/internal/process/report').getReport(error),
    /** @type {typeof import('node/internal/process/report').writeReport} */
    writeReport: (file, error) => require('node/internal/process/report').writeReport(file, error),
  });
}

function finalization() {
  const loadedPart = () => require('node/internal/process/finalization');
  /** @param {string} event @returns {(target: object, callback: () => void) => void} */
  const registrar = (event) => (target, callback) => loadedPart().register(event, target, callback);
  return {
    register: registrar('exit'),
    registerBeforeExit: registrar('beforeExit'),
    unregister: (/** @type {object} */ target) => loadedPart().unregister(target),
  };
}

const MAKERS = {
  _getActiveHandles: () => require('node/internal/process/resources').getActiveHandles,
  _rawDebug:
    () =>
    (/** @type {unknown[]} */ ...values) =>
      binding('stdio').write(2, `${require('base/inspect').format(...values)}\n`),
  abort: () => mainOnly('abort', native().abort),
  allowedNodeEnvironmentFlags: () => require('node/internal/process/flags').allowedFlags(),
  argv: commandLine,
  availableMemory: () => usage().availableMemory,
  binding: () => require('node/internal/process/legacy-bindings').legacyBinding,
  chdir: () => mainOnly('chdir', chdir),
  config: () => ({
    target_defaults: { default_configuration: 'Release' },
    variables: { host_arch: require('node/process').arch, v8_enable_i18n_support: 1 },
  }),
  constrainedMemory: () => usage().constrainedMemory,
  cpuUsage: () => usage().cpuUsage,
  cwd: () => native().cwd,
  dlopen: () => require('node/internal/addons').dlopen,
  emitWarning: () => require('node/internal/process/warnings').emitWarning,
  execArgv: () => [...agent.execArgv],
  execve: () => mainOnly('execve', require('node/internal/process/execve').execve),
  exit: () => exit,
  features: () => ({
    inspector: false,
    debug: false,
    ipv6: true,
    tls: true,
    tls_alpn: true,
    tls_sni: true,
    tls_ocsp: false,
    openssl_is_boringssl: false,
    require_module: true,
    typescript: 'transform',
  }),
  finalization,
  getActiveResourcesInfo: () => require('node/internal/process/resources').getActiveResourcesInfo,
  getBuiltinModule: () => getBuiltinModule,
  getegid: () => () => native().fact('egid'),
  geteuid: () => () => native().fact('euid'),
  getgid: () => () => native().fact('gid'),
  getgroups: () => () => [...new Set([...native().fact('groups'), native().fact('egid')])],
  getuid: () => () => native().fact('uid'),
  hasUncaughtExceptionCaptureCallback: () => () => require('base/uncaught').capture.callback !== null,
  hrtime: () => usage().hrtime,
  initgroups: credentialSetter('initgroups'),
  kill: () => require('node/internal/process/signals').kill,
  loadEnvFile: () => require('node/internal/util/parse-env').loadEnvFile,
  mainModule: () => loaded('node/internal/modules/commonjs')?.getMainModule(),
  memoryUsage: () => usage().memoryUsage,
  nextTick: () => require('core/loop').nextTick,
  openStdin: () => () => require('node/process').stdin.resume(),
  reallyExit: () => reallyExit,
  ref: referencer('ref'),
  report,
  resourceUsage: () => usage().resourceUsage,
  setSourceMapsEnabled: () => (/** @type {boolean} */ isOn) => require('node/module').setSourceMapsSupport(isOn),
  setUncaughtExceptionCaptureCallback: () => setUncaughtExceptionCaptureCallback,
  setegid: credentialSetter('setegid'),
  seteuid: credentialSetter('seteuid'),
  setgid: credentialSetter('setgid'),
  setgroups: credentialSetter('setgroups'),
  setuid: credentialSetter('setuid'),
  sourceMapsEnabled: () => loaded('base/stack-trace')?.usesOrigins() ?? false,
  stderr: () => require('node/internal/process/output').openOutput(2),
  stdin: () => require('node/internal/process/input').openInput(),
  stdout: () => require('node/internal/process/output').openOutput(1),
  threadCpuUsage: () => usage().threadCpuUsage,
  umask: () => umask,
  unref: referencer('unref'),
  uptime: () => native().uptime,
};

/**
 * @typedef {InstanceType<typeof import('node/events')> & Record<string, any>
 *   & { env: Record<string, string | undefined>, exitCode?: number, cwd(): string, execPath: string }} Process
 */

/** @param {string} name */
const create = (name) => MAKERS[/** @type {keyof typeof MAKERS} */ (name)]();

module.exports = { needsProcess, create, toExitCode };
