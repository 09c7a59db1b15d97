// spawn, and execFile, which gathers what it prints.

const { nextTick } = require('core/loop');
const { abortError, checkSignal, nodeError } = require('base/errors');
const { describeErrno } = require('node/internal/errno');
const { Buffer } = require('node/buffer');
const { ChildProcess, plainSpawn } = require('node/internal/child-process/child');
const { checkMaxBuffer, checkTimeout, readKillSignal, withEnvPairs } = require('node/internal/child-process/command');

/** @typedef {InstanceType<typeof ChildProcess>} Child */

/** Returns a function that cancels it. @param {number | undefined} timeout @param {() => void} react */
function after(timeout, react) {
  if (!timeout) return () => {};
  const { setTimeout, clearTimeout } = require('node/timers');
  const timer = setTimeout(react, timeout);
  return () => clearTimeout(timer);
}

/** @param {Child} child @param {string | number | undefined} signal @param {(error: unknown) => void} fail */
function tryKill(child, signal, fail) {
  try {
    return child.kill(signal);
  } catch (error) {
    fail(error);
    return false;
  }
}

/** @param {import('node/internal/child-process/command').Command} command */
function spawn(command) {
  const { timeout, signal } = command;
  checkTimeout(timeout);
  checkSignal(signal, 'options.signal');
  const killSignal = readKillSignal(command.killSignal);
  const child = new ChildProcess();
  child.spawn(child.spawn === plainSpawn ? command : withEnvPairs(command));
  if (child.pid === undefined) return child;

  const kill = () => tryKill(child, killSignal, (error) => child.emit('error', error));
  const abort = () => kill() && child.emit('error', abortError(signal));
  if (timeout) child.once('exit', after(timeout, kill));
  if (signal?.aborted) nextTick(abort);
  else if (signal) child.once('exit', require('node/internal/when-aborted').whenAborted(signal, abort));
  return child;
}

/**
 * Returns a function that gives what `stream` has printed, up to `most` bytes.
 * @param {any} stream @param {string | undefined} encoding @param {number} most @param {() => void} onOverflow
 */
function gather(stream, encoding, most, onOverflow) {
  /** @type {any[]} */
  const chunks = [];
  let size = 0;
  if (encoding) stream?.setEncoding(encoding);
  stream?.on('data', (/** @type {any} */ chunk) => {
    const room = most - size;
    if (room < 0) return;
    size += typeof chunk === 'string' ? Buffer.byteLength(chunk, stream.readableEncoding) : chunk.length;
    chunks.push(size > most ? chunk.slice(0, room) : chunk);
    if (size > most) onOverflow();
  });
  return () => (encoding || stream?.readableEncoding ? chunks.join('') : Buffer.concat(chunks));
}

/**
 * @param {string} file @param {string[]} args @param {Record<string, any>} options
 * @param {((error: any, stdout: any, stderr: any) => void) | null | undefined} callback
 */
function execFile(file, args, options, callback) {
  const { DEFAULT_MAX_BUFFER } = require('node/internal/child-process/blocking');
  /** @type {Record<string, any>} */
  const settings = { __proto__: null, encoding: 'utf8', maxBuffer: DEFAULT_MAX_BUFFER, ...options };
  const { cwd, env, gid, uid, shell, signal, timeout, argv0 } = settings;
  checkTimeout(timeout);
  checkMaxBuffer(settings.maxBuffer);
  const killSignal = readKillSignal(settings.killSignal);
  const child = require('node/child_process').spawn(file, args, {
    cwd,
    env,
    gid,
    uid,
    shell,
    signal,
    killSignal,
    argv0,
  });

  /** @type {any} */
  let failure;
  let wasKilled = false;
  let isFinished = false;

  /** @param {number | null} [code] @param {string | null} [endedBy] */
  function finish(code, endedBy) {
    if (isFinished) return;
    isFinished = true;
    cancelTimeout();
    if (!callback) return;
    const [stdout, stderr] = outputs.map((take) => take());
    if (!failure && code === 0 && endedBy === null) return callback(null, stdout, stderr);
    const cmd = [file, ...args].join(' ');
    failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), {
      code: typeof code === 'number' && code < 0 ? describeErrno(code)[0] : code,
      killed: child.killed || wasKilled,
      signal: endedBy,
    });
    callback(Object.assign(failure, { cmd }), stdout, stderr);
  }

  /** @param {unknown} error */
  function fail(error) {
    failure = error;
    closeOutputs();
    finish();
  }

  function closeOutputs() {
    child.stdout?.destroy();
    child.stderr?.destroy();
  }

  function kill() {
    closeOutputs();
    wasKilled = true;
    tryKill(child, killSignal, fail);
  }

  const encoding = Buffer.isEncoding(settings.encoding) ? settings.encoding : undefined;
  const outputs = /** @type {const} */ (['stdout', 'stderr']).map((name) =>
    gather(child[name], encoding, settings.maxBuffer ?? Infinity, () => {
      failure = nodeError(RangeError, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`);
      kill();
    }),
  );
  const cancelTimeout = after(timeout, kill);
  return child.on('close', finish).on('error', fail);
}

module.exports = { spawn, execFile };
