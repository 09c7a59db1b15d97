// `fs.watch` and `fs.promises.watch`.

const anyContext = require('base/any-context');
const { getAsyncContext, hold, nextTick, release, setAsyncContext } = require('core/loop');
const { Buffer } = require('node/buffer');
const { EventEmitter } = require('node/events');
const { abortError, checkInteger, checkType, invalidType, invalidValue, nodeError } = require('base/errors');
const { toOptions, toPath, toSwitch } = require('node/internal/fs/arguments');
const { watchTree } = require('node/internal/fs/watched-tree');
const { whenAborted } = require('node/internal/when-aborted');

/** @param {unknown} rule @returns {(path: string) => unknown} */
function toMatcher(rule) {
  if (typeof rule === 'function') return (path) => rule(path);
  if (anyContext.isRegExp(rule)) return (path) => path.search(rule) >= 0;
  if (rule === '') throw invalidValue('options.ignore', rule, 'must be a non-empty string');
  if (typeof rule === 'string') {
    const matches = require('node/internal/glob').globMatcher(rule);
    return rule.includes('/') ? matches : (path) => matches(path.slice(path.lastIndexOf('/') + 1));
  }
  throw invalidType('options.ignore', 'of type string or function or an instance of RegExp', rule);
}

class FSWatcher extends EventEmitter {
  /** Until it is closed. @type {ReturnType<typeof watchTree> | undefined} */
  #tree;
  #isReferenced = false;
  /** @type {(() => void) | undefined} */
  #stopWatchingSignal;

  /** @param {FsPath} path @param {import('node/internal/fs/arguments').Options} options */
  constructor(path, options) {
    super();
    const { encoding, signal } = options;
    const matchers = [options.ignore ?? []].flat().map(toMatcher);
    const isPersistent = options.persistent ?? true;
    const context = getAsyncContext();
    /** @param {string} name @param {string} to */
    const decode = (name, to) =>
      to === 'buffer' ? Buffer.from(name, 'latin1') : Buffer.from(name, 'latin1').toString(to);
    try {
      this.#tree = watchTree(path, {
        isRecursive: options.recursive != null && toSwitch(options, 'recursive'),
        ignores: (name) => matchers.some((matches) => matches(String(decode(name, 'utf8')))),
        report: (kind, name) => {
          setAsyncContext(context);
          this.emit('change', kind, name === null ? null : decode(name, encoding || 'utf8'));
        },
        fail: (error) => {
          this.close();
          this.emit('error', error);
        },
      });
    } catch (error) {
      const failure = /** @type {SystemError} */ (error);
      if (failure.code === 'ENOENT' && options.throwIfNoEntry === false) return;
      throw failure.syscall ? Object.assign(failure, { filename: failure.path }) : failure;
    }
    if (isPersistent) this.ref();
    if (signal?.aborted) nextTick(() => this.close());
    else if (signal) this.#stopWatchingSignal = whenAborted(signal, () => this.close());
  }

  close() {
    if (this.#tree === undefined) return;
    this.#tree.close();
    this.#tree = undefined;
    this.#stopWatchingSignal?.();
    this.unref();
    nextTick(() => this.emit('close'));
  }

  ref() {
    if (this.#tree && !this.#isReferenced) hold();
    this.#isReferenced = this.#tree !== undefined;
    return this;
  }

  unref() {
    if (this.#isReferenced) release();
    this.#isReferenced = false;
    return this;
  }
}

/** @param {unknown} path @param {any} [options] @param {any} [listener] */
function watch(path, options, listener) {
  if (typeof options === 'function') listener = options;
  if (listener) checkType(listener, 'function', 'listener');
  const watcher = new FSWatcher(toPath(path, 'filename'), toOptions(options));
  return listener ? watcher.on('change', listener) : watcher;
}

/** @param {unknown} path @param {any} [options] */
async function* watchEvents(path, options = {}) {
  if (typeof options !== 'string') checkType(options, 'object', 'options');
  const checked = toOptions(options);
  const { signal, maxQueue = 2048, overflow = 'ignore' } = checked;
  toSwitch(checked, 'persistent');
  checkInteger(maxQueue, 'options.maxQueue', 1);
  if (!['ignore', 'error', 'throw'].includes(overflow)) throw invalidValue('options.overflow', overflow);
  if (signal?.aborted) throw abortError(signal);

  /** @type {{ eventType: string, filename: unknown }[]} */
  const queue = [];
  /** @type {unknown} */
  let failure;
  let hasWarned = false;
  /** @type {((value?: unknown) => void) | undefined} */
  let wake;
  const watcher = watch(path, checked, (/** @type {string} */ eventType, /** @type {unknown} */ filename) => {
    const message = `More than ${maxQueue} events of fs.promises.watch are waiting`;
    if (queue.length < maxQueue) queue.push({ eventType, filename });
    else if (overflow !== 'ignore') failure ??= nodeError(Error, 'ERR_FS_WATCH_QUEUE_OVERFLOW', message);
    else if (!hasWarned) {
      hasWarned = true;
      require('node/process').emitWarning(`${message}, so some are dropped`);
    }
    wake?.();
  });
  watcher.on('error', (error) => (failure ??= error)).on('close', () => wake?.());
  try {
    for (;;) {
      if (signal?.aborted) throw abortError(signal);
      if (failure) throw failure;
      if (queue.length > 0) yield queue.shift();
      else await new Promise((resolve) => (wake = resolve));
    }
  } finally {
    watcher.close();
  }
}

module.exports = { watch, watchEvents };
