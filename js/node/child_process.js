// node:child_process. Many packages import it and never call it, so each part loads when it is first used.

const { checkType, invalidType, nodeError, checkObject } = require('base/errors');

const commands = () => require('node/internal/child-process/command');
const blocking = () => require('node/internal/child-process/blocking');
const spawning = () => require('node/internal/child-process/spawn');

/** @param {unknown} file @param {unknown} [args] @param {unknown} [options] @returns {any} */
const spawn = (file, args, options) => spawning().spawn(commands().readCommand(file, args, options));

/** @param {unknown} file @param {unknown} [args] @param {unknown} [options] */
const spawnSync = (file, args, options) => blocking().run(commands().readCommand(file, args, options));

/**
 * Any of the list, the options and the callback may be left out.
 * @param {any[]} rest
 * @returns {[args: string[], options: Record<string, any>, callback: any]}
 */
function sortArguments(rest) {
  const args = rest[0] == null || Array.isArray(rest[0]) ? rest.shift() : undefined;
  if (args === undefined && rest[0] != null && typeof rest[0] !== 'object' && typeof rest[0] !== 'function')
    throw invalidType('args', 'an instance of Array', rest[0]);
  const options = typeof rest[0] === 'function' ? undefined : rest.shift();
  if (options != null) checkObject(options);
  if (rest[0] != null) checkType(rest[0], 'function', 'callback');
  return [args ?? [], { __proto__: null, ...options }, rest[0]];
}

/** @param {any} options */
const withShell = (options) => {
  const copy = { __proto__: null, ...options };
  return Object.assign(copy, { shell: (typeof copy.shell === 'string' && copy.shell) || true });
};

/** @param {string} file @param {unknown[]} rest */
function execFile(file, ...rest) {
  return spawning().execFile(file, ...sortArguments(rest));
}

/** @param {string} command @param {unknown} [options] @param {unknown} [callback] @returns {any} */
function exec(command, options, callback) {
  commands().checkText(command, 'command');
  if (typeof options === 'function') [options, callback] = [undefined, options];
  return module.exports.execFile(command, withShell(options), callback);
}

/** @param {string} file @param {unknown[]} rest */
function execFileSync(file, ...rest) {
  const [args, options] = sortArguments(rest);
  const command = commands().readCommand(file, args, options);
  return blocking().runChecked(command, [options.argv0 || file, ...args].join(' '));
}

/** @param {string} command @param {unknown} [options] */
function execSync(command, options) {
  commands().checkText(command, 'command');
  return blocking().runChecked(commands().readCommand(command, withShell(options)), command);
}

for (const original of /** @type {Function[]} */ ([exec, execFile])) {
  /** @param {unknown[]} args */
  const promised = (...args) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    /** @type {(error: any, stdout: unknown, stderr: unknown) => void} */
    const settle = (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    return Object.assign(promise, { child: original(...args, settle) });
  };
  Object.defineProperty(promised, 'name', { value: original.name });
  Object.defineProperty(original, Symbol.for('nodejs.util.promisify.custom'), { value: promised });
}

/** A child that ran the parent's `-e` would fork again, without end. @param {string[]} words */
function withoutProgram(words) {
  const isProgram = (/** @type {string} */ word) => /^(?:-e|-pe?|--eval|--print|--input-type)(?:=|$)/.test(word);
  const takesNext = (word = '') => isProgram(word) && !word.includes('=');
  return words.filter((word, index) => !isProgram(word) && (word.startsWith('-') || !takesNext(words[index - 1])));
}

/** @param {unknown} modulePath @param {any} [args] @param {any} [options] @returns {any} */
function fork(modulePath, args, options) {
  const process = require('node/process');
  const path = commands().readPath(modulePath, 'modulePath');
  if (args != null && !Array.isArray(args)) {
    if (typeof args !== 'object') throw invalidType('args', 'an instance of Array', args);
    [args, options] = [undefined, args];
  }
  if (options != null) checkObject(options);
  const settings = { __proto__: null, ...options, shell: false };
  const execPath = settings.execPath || process.execPath;
  commands().checkNoNul(execPath, 'options.execPath');
  const given = settings.execArgv || process.execArgv;
  const execArgv = given === process.execArgv ? withoutProgram(given) : [...given];
  execArgv.forEach((word, index) => commands().checkNoNul(word, `options.execArgv[${index}]`));
  if (!Array.isArray(settings.stdio)) {
    const word = typeof settings.stdio === 'string' ? settings.stdio : settings.silent ? 'pipe' : 'inherit';
    settings.stdio = [...require('node/internal/child-process/stdio').expand(word), 'ipc'];
  } else if (!settings.stdio.includes('ipc')) {
    const message = "Forked processes must have an IPC channel, missing value 'ipc' in options.stdio";
    throw nodeError(Error, 'ERR_CHILD_PROCESS_IPC_REQUIRED', message);
  }
  // A script may be named like one of heddle's commands.
  const script = /^\w+$/.test(path) ? `./${path}` : path;
  return spawn(execPath, [...execArgv, script, ...(args ?? [])], settings);
}

module.exports = {
  get ChildProcess() {
    return require('node/internal/child-process/child').ChildProcess;
  },
  exec,
  execFile,
  execFileSync,
  execSync,
  fork,
  spawn,
  spawnSync,
};
