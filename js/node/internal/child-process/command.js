// From the arguments of `spawn` and its kin to the program that is to run.

const { checkType, invalidType, invalidValue, nodeError, outOfRange, checkObject } = require('base/errors');
const { agent } = require('core/agent');
const { errnoError } = require('node/internal/errno');
const process = require('node/process');

/**
 * The caller's options, checked. `args` begins with the program's own name. Without `envPairs`, the agent's variables apply.
 * @typedef {Record<string, any> & { file: string, args: string[], envPairs?: string[], cwd?: string }} Command
 */

/** @returns {Readonly<Record<string, number>>} */
const signals = () => require('node/internal/process/signals').SIGNALS;

/** `undefined` for a number that has no name. @param {number} number */
const signalName = (number) => Object.keys(signals()).find((name) => signals()[name] === number);

/** @param {unknown} signal a name or a number */
function toSignalNumber(signal) {
  if (typeof signal === 'number' && signalName(signal) !== undefined) return signal;
  const number = typeof signal === 'string' ? signals()[signal.toUpperCase()] : undefined;
  if (number === undefined) throw nodeError(TypeError, 'ERR_UNKNOWN_SIGNAL', `Unknown signal: ${String(signal)}`);
  return number;
}

/** @param {unknown} signal */
function readKillSignal(signal) {
  if (signal == null) return undefined;
  if (typeof signal === 'string' || typeof signal === 'number') return toSignalNumber(signal);
  throw invalidType('options.killSignal', 'one of type string or number', signal);
}

/** @param {any} timeout */
function checkTimeout(timeout) {
  if (timeout == null) return;
  checkType(timeout, 'number', 'timeout');
  if (!Number.isInteger(timeout) || timeout < 0) throw outOfRange('timeout', 'an unsigned integer', timeout);
}

/** @param {any} size */
function checkMaxBuffer(size) {
  if (size == null) return;
  checkType(size, 'number', 'options.maxBuffer');
  if (!(size >= 0)) throw outOfRange('options.maxBuffer', 'a positive number', size);
}

/** The kernel would cut the text short at a NUL. @param {unknown} text @param {string} name */
function checkNoNul(text, name) {
  if (typeof text === 'string' && text.includes('\0'))
    throw invalidValue(name, text, 'must be a string without null bytes');
}

/** @param {unknown} text @param {string} name */
function checkText(text, name) {
  checkType(text, 'string', name);
  checkNoNul(text, name);
}

/** @param {unknown} path @param {string} name */
function readPath(path, name) {
  const checked = require('node/internal/fs/arguments').toPath(path, name);
  return typeof checked === 'string' ? checked : require('node/buffer').Buffer.from(checked).toString();
}

/** Inherited properties count, as they do in Node. @param {Record<string, unknown>} env */
function toPairs(env) {
  const pairs = [];
  for (const name in env) {
    const value = env[name];
    if (value === undefined) continue;
    const pair = `${name}=${value}`;
    if (pair.includes('\0')) for (const text of [name, `${value}`]) checkNoNul(text, `options.env['${name}']`);
    pairs.push(pair);
  }
  return pairs;
}

/** @param {Record<string, any>} options */
function checkSettings(options) {
  for (const name of ['detached', 'windowsHide', 'windowsVerbatimArguments'])
    if (options[name] != null) checkType(options[name], 'boolean', `options.${name}`);
  for (const name of ['uid', 'gid']) {
    const id = options[name];
    if (id != null && (typeof id !== 'number' || id !== (id | 0))) throw invalidType(`options.${name}`, 'int32', id);
  }
  const { shell, argv0 } = options;
  if (shell != null && typeof shell !== 'boolean' && typeof shell !== 'string')
    throw invalidType('options.shell', 'one of type boolean or string', shell);
  checkNoNul(shell, 'options.shell');
  if (argv0 != null) checkText(argv0, 'options.argv0');
}

let hasWarned = false;

function warnOfUnescapedArguments() {
  if (hasWarned) return;
  hasWarned = true;
  // Programs filter this warning by its text.
  const text =
    'Passing args to a child process with shell option true can lead to security vulnerabilities, ' +
    'as the arguments are not escaped, only concatenated.';
  process.emitWarning(text, 'DeprecationWarning', 'DEP0190');
}

/** @param {any} file @param {any} [args] @param {any} [options] @returns {Command} */
function readCommand(file, args, options) {
  checkText(file, 'file');
  if (file === '') throw invalidValue('file', file, 'cannot be empty');
  if (args != null && !Array.isArray(args)) {
    checkType(args, 'object', 'args');
    [args, options] = [undefined, args];
  }
  /** @type {string[]} */
  let words = Array.from(args ?? [], (word) => `${word}`);
  words.forEach((word, index) => word.includes('\0') && checkNoNul(word, `args[${index}]`));
  if (options !== undefined) checkObject(options);
  const command = { __proto__: null, ...options };
  checkSettings(command);
  if (command.shell) {
    if (words.length > 0) warnOfUnescapedArguments();
    words = ['-c', [file, ...words].join(' ')];
    file = command.shell === true ? '/bin/sh' : command.shell;
  }
  const env = command.env || process.env;
  command.file = file;
  command.args = [command.argv0 ?? file, ...words];
  command.cwd = command.cwd == null ? undefined : readPath(command.cwd, 'options.cwd');
  command.envPairs = env === agent.environment ? undefined : toPairs(env);
  return command;
}

/** An inherited environment is not listed, unless a script has wrapped the spawning and may read it. @param {Command} command */
function withEnvPairs(command) {
  command.envPairs ??= toPairs(require('node/process').env);
  return command;
}

/** @param {Command} command @param {number[]} descriptors @returns {ChildCommand} */
const toNative = ({ file, args, envPairs, cwd, detached, uid, gid }, descriptors) => [
  file,
  args,
  envPairs,
  cwd || undefined,
  descriptors,
  Boolean(detached),
  uid,
  gid,
];

/** @param {number} errno @param {string} call @param {string} file @param {string[]} args */
const spawnError = (errno, call, file, args) =>
  Object.assign(errnoError(errno, `${call} ${file}`), { path: file, spawnargs: args.slice(1) });

module.exports = {
  withEnvPairs,
  checkMaxBuffer,
  checkNoNul,
  checkText,
  checkTimeout,
  readCommand,
  readKillSignal,
  readPath,
  signalName,
  spawnError,
  toNative,
  toPairs,
  toSignalNumber,
};
