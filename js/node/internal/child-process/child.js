// ChildProcess: a running program, its pipes, and its end.

const { hold, nextTick, release } = require('core/loop');
const { loaded } = require('core/require');
const { checkType, invalidType, checkOneOf } = require('base/errors');
const { describeErrno, errnoError } = require('node/internal/errno');
const EventEmitter = require('node/events');
const commands = require('node/internal/child-process/command');
const { CHANNEL, PIPE, readStdio } = require('node/internal/child-process/stdio');

const native = binding('children');

const ESRCH = -3;
/** These can befall a correct program, so they come as events. Any other failure to start is thrown. */
const EXPECTED_FAILURES = ['EACCES', 'EAGAIN', 'EMFILE', 'ENFILE', 'ENOENT'];

/** The streams that another child reads in our place. @type {WeakSet<object>} */
const lent = new WeakSet();

/** Keeps the loop alive while the process runs. */
class ProcessHandle {
  #isHeld = false;

  /** @param {number} pid */
  constructor(pid) {
    this.pid = pid;
    this.ref();
  }

  ref() {
    if (!this.#isHeld) hold();
    this.#isHeld = true;
  }

  unref() {
    if (this.#isHeld) release();
    this.#isHeld = false;
  }

  hasRef() {
    return this.#isHeld;
  }

  /** @param {number} signal */
  kill(signal) {
    return native.kill(this.pid, signal);
  }
}

/**
 * Puts the far end of a new socket pair in place of each pipe.
 * @param {number[]} descriptors
 * @returns {[near: number, far: number][] | number} sparse, by descriptor, or an errno
 */
function openPipes(descriptors) {
  /** @type {[number, number][]} */
  const pairs = [];
  for (const [index, descriptor] of descriptors.entries()) {
    if (descriptor !== PIPE && descriptor !== CHANNEL) continue;
    const sockets = binding('sockets');
    const pair = sockets.pair();
    if (typeof pair === 'number') {
      pairs.flat().forEach((id) => sockets.close(id));
      return pair;
    }
    pairs[index] = pair;
    descriptors[index] = sockets.descriptor(pair[1]);
  }
  return pairs;
}

/** What we went on reading would be missing from the child's input. @param {any} stream */
function lend(stream) {
  if (typeof stream?._handle?.readStop !== 'function' || typeof stream.pause !== 'function') return;
  stream._handle.readStop();
  stream.pause();
  stream._readableState.reading = false;
  lent.add(stream);
}

/** @param {any} options @param {boolean} hasChannel @returns {import('node/internal/child-process/command').Command} */
function checkSpawn(options, hasChannel) {
  const { file, args = [], envPairs } = options;
  if ((hasChannel || envPairs != null) && envPairs !== undefined && !Array.isArray(envPairs))
    throw invalidType('options.envPairs', 'an instance of Array', envPairs);
  checkType(file, 'string', 'options.file');
  if (!Array.isArray(args)) throw invalidType('options.args', 'an instance of Array', args);
  return { __proto__: null, ...options, args };
}

class ChildProcess extends EventEmitter {
  connected = false;
  /** @type {string | null} */
  signalCode = null;
  /** @type {number | null} */
  exitCode = null;
  killed = false;
  /** @type {string | null} */
  spawnfile = null;
  /** @type {ProcessHandle | null} */
  _handle = null;
  /** The process, each output and the channel: `close` follows the last. */
  #open = 1;

  constructor() {
    super();
    loaded('node/diagnostics_channel')?.channel('child_process').publish({ process: this });
  }

  /** @param {any} options */
  spawn(options) {
    checkType(options, 'object', 'options');
    const stdio = options.stdio || 'pipe';
    const descriptors = readStdio(stdio);
    const channelAt = descriptors.indexOf(CHANNEL);
    const { serialization = 'json' } = options;
    checkOneOf(serialization, 'options.serialization', [undefined, 'json', 'advanced']);
    const command = checkSpawn(options, channelAt >= 0);
    if (channelAt >= 0) {
      const pairs = command.envPairs ?? commands.toPairs(require('node/process').env);
      const own = [`NODE_CHANNEL_FD=${channelAt}`, `NODE_CHANNEL_SERIALIZATION_MODE=${serialization}`];
      command.envPairs = [...pairs.filter((pair) => !pair.startsWith('NODE_CHANNEL_')), ...own];
    }
    this.spawnfile = command.file;
    this.spawnargs = command.args;

    const pipes = openPipes(descriptors);
    const ends = typeof pipes === 'number' ? [] : pipes;
    let pid;
    try {
      pid = typeof pipes === 'number' ? pipes : this.#start(command, descriptors);
    } catch (error) {
      ends.forEach(([near]) => binding('sockets').close(near));
      throw error;
    } finally {
      ends.forEach(([, far]) => binding('sockets').close(far));
    }
    this.pid = pid < 0 ? undefined : pid;
    if (pid < 0) nextTick(() => this.#end(pid, 0));
    else nextTick(() => this.emit('spawn'));

    if (Array.isArray(stdio)) stdio.forEach(lend);
    /** @type {any[]} */
    this.stdio = descriptors.map((_, index) =>
      ends[index] === undefined || index === channelAt ? null : this.#openStream(ends[index][0], index),
    );
    this.stdin = this.stdio[0];
    this.stdout = this.stdio[1];
    this.stderr = this.stdio[2];
    if (ends[channelAt] !== undefined) {
      this.#open++;
      const { openChannel } = require('node/internal/child-process/channel');
      openChannel(this, ends[channelAt][0], serialization).whenClosed(() => this.#closeOne());
    }
    return Math.min(pid, 0);
  }

  /** @param {import('node/internal/child-process/command').Command} command @param {number[]} descriptors */
  #start(command, descriptors) {
    const pid = native.spawn(...commands.toNative(command, descriptors), (code, signal) => this.#end(code, signal));
    if (pid > 0) this._handle = new ProcessHandle(pid);
    else if (!EXPECTED_FAILURES.includes(describeErrno(pid)[0])) throw errnoError(pid, 'spawn');
    return pid;
  }

  /** @param {number} id @param {number} index */
  #openStream(id, index) {
    const { Socket } = require('node/internal/net/socket');
    const { StreamHandle } = require('node/internal/net/stream-handle');
    const stream = new Socket({ handle: new StreamHandle(id), readable: index > 0 });
    if (index > 0) {
      this.#open++;
      stream.on('close', () => this.#closeOne());
    }
    return stream;
  }

  /** @param {number} code or an errno @param {number} signal */
  #end(code, signal) {
    this._handle?.unref();
    this._handle = null;
    if (signal === 0) this.exitCode = code;
    else this.signalCode = commands.signalName(signal) ?? '';
    this.stdin?.destroy();
    // Output that nobody reads would never close. This comes after the listeners, which may still want it.
    nextTick(() => this.stdio?.forEach((stream) => stream?.readable && !lent.has(stream) && stream.resume()));
    try {
      if (code < 0) this.emit('error', commands.spawnError(code, 'spawn', `${this.spawnfile}`, this.spawnargs ?? []));
      else this.emit('exit', this.exitCode, this.signalCode);
    } finally {
      this.#closeOne();
    }
  }

  #closeOne() {
    if (--this.#open === 0) this.emit('close', this.exitCode, this.signalCode);
  }

  /** @param {string | number} [signal] */
  kill(signal = 'SIGTERM') {
    const number = signal === 0 ? 0 : commands.toSignalNumber(signal);
    const errno = this._handle?.kill(number) ?? ESRCH;
    if (errno === 0) this.killed = true;
    else if (errno !== ESRCH) this.emit('error', errnoError(errno, 'kill'));
    return errno === 0;
  }

  [Symbol.dispose]() {
    if (!this.killed) this.kill();
  }

  ref() {
    this._handle?.ref();
  }

  unref() {
    this._handle?.unref();
  }
}

module.exports = { ChildProcess, plainSpawn: ChildProcess.prototype.spawn };
