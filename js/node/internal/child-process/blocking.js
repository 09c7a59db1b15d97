// spawnSync, execFileSync and execSync. They need neither streams nor sockets.

const { invalidType, nodeError } = require('base/errors');
const { Buffer } = require('node/buffer');
const commands = require('node/internal/child-process/command');
const { CHANNEL, readStdio } = require('node/internal/child-process/stdio');

const DEFAULT_MAX_BUFFER = 1024 * 1024;
const SIGTERM = 15;

/** @param {unknown} input @param {any} encoding */
function readInput(input, encoding) {
  if (!input) return undefined;
  if (typeof input === 'string') return Buffer.from(input, encoding === 'buffer' ? undefined : encoding);
  if (ArrayBuffer.isView(input)) return input;
  const expected = 'of type string or an instance of Buffer, TypedArray, or DataView';
  throw invalidType('options.stdio[0]', expected, input);
}

/** @param {import('node/internal/child-process/command').Command} command */
function launch(command) {
  const { timeout, encoding, maxBuffer = 'maxBuffer' in command ? Infinity : DEFAULT_MAX_BUFFER } = command;
  commands.checkTimeout(timeout);
  commands.checkMaxBuffer(maxBuffer);
  const killSignal = commands.readKillSignal(command.killSignal) ?? SIGTERM;
  const input = readInput(command.input, encoding);
  const descriptors = readStdio(command.stdio || 'pipe');
  if (descriptors.includes(CHANNEL))
    throw nodeError(Error, 'ERR_IPC_SYNC_FORK', 'IPC cannot be used with synchronous forks');
  if (input !== undefined) descriptors[0] = readStdio('pipe')[0];

  const native = commands.toNative(command, descriptors);
  const outcome = binding('children').run(...native, input, timeout ?? 0, maxBuffer || Infinity, killSignal);
  const [errno, pid = 0, code = -1, signal, bytes] = outcome;
  const output = bytes?.map((view) => {
    const buffer = view && Buffer.from(view.buffer, view.byteOffset, view.length);
    return (encoding && encoding !== 'buffer' ? buffer?.toString(encoding) : buffer) ?? null;
  });
  // A negative code says why the status was lost.
  const failure = errno || Math.min(code, 0);
  return {
    ...(failure !== 0 && { error: commands.spawnError(failure, 'spawnSync', command.file, command.args) }),
    status: signal || code < 0 ? null : code,
    signal: signal ? (commands.signalName(signal) ?? '') : null,
    output: output ?? null,
    pid,
    stdout: output?.[1],
    stderr: output?.[2],
  };
}

/** `process.binding('spawn_sync')`. Coverage tools wrap `spawn`, to add to the environment of every child. */
const launcher = { spawn: launch };

/** @param {import('node/internal/child-process/command').Command} command */
const run = (command) => launcher.spawn(launcher.spawn === launch ? command : commands.withEnvPairs(command));

/** Returns the output, or throws. @param {import('node/internal/child-process/command').Command} command @param {string} line */
function runChecked(command, line) {
  const result = run(command);
  const { error, status, stderr } = result;
  if (!command.stdio && stderr?.length) require('node/process').stderr.write(stderr);
  if (error) throw Object.assign(error, result);
  if (status === 0) return result.stdout;
  throw Object.assign(new Error(`Command failed: ${line}${stderr?.length ? `\n${stderr}` : ''}`), result);
}

module.exports = { DEFAULT_MAX_BUFFER, launcher, run, runChecked };
