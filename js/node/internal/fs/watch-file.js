// `fs.watchFile`, which polls.

const { nextTick } = require('core/loop');
const { EventEmitter } = require('node/events');
const { checkInteger, checkType } = require('base/errors');
const { pathText, toPath } = require('node/internal/fs/arguments');
const { BY_PATH } = require('node/internal/fs/operations');
const { emptyStats } = require('node/internal/fs/stats');
const { setInterval } = require('web/timers');

const DEFAULT_MILLISECONDS = 5007;
const COMPARED = ['dev', 'ino', 'mode', 'uid', 'gid', 'size', 'mtimeMs', 'ctimeMs', 'ctimeNs'];

/** By absolute path. @type {Map<string, StatWatcher>} */
const watchers = new Map();

class StatWatcher extends EventEmitter {
  #path;
  #bigint;
  #timer;
  /** What the file was when it was last found. @type {any} */
  #known;
  /** Unset before the first look. @type {boolean | undefined} */
  #exists;
  #isLooking = false;

  /** @param {string} path @param {number} interval @param {boolean} bigint */
  constructor(path, interval, bigint) {
    super();
    this.#path = path;
    this.#bigint = bigint;
    this.#timer = setInterval(() => this.#look(), Math.max(interval, 1));
    this.#look();
  }

  #look() {
    if (this.#isLooking) return;
    this.#isLooking = true;
    BY_PATH.stat(
      (error, stats) => {
        this.#isLooking = false;
        if (watchers.get(this.#path) === this) this.#compare(error ? undefined : stats);
      },
      this.#path,
      { bigint: this.#bigint },
    );
  }

  /** @param {any} stats */
  #compare(stats) {
    const [known, existed] = [this.#known, this.#exists];
    this.#known = stats ?? known;
    this.#exists = stats !== undefined;
    if (stats && existed === undefined) return;
    const isSame = stats ? existed && COMPARED.every((key) => stats[key] === known[key]) : existed === false;
    if (!isSame) this.emit('change', stats ?? emptyStats(this.#bigint), known ?? emptyStats(this.#bigint));
  }

  stop() {
    if (watchers.get(this.#path) !== this) return;
    watchers.delete(this.#path);
    this.#timer.close();
    nextTick(() => this.emit('stop'));
  }

  ref() {
    this.#timer.ref();
    return this;
  }

  unref() {
    this.#timer.unref();
    return this;
  }
}

/** @param {unknown} path @returns {string} */
const toAbsolute = (path) => require('node/path').resolve(pathText(toPath(path, 'filename')));

/** @param {unknown} filename @param {any} options @param {any} [listener] */
function watchFile(filename, options, listener) {
  const path = toAbsolute(filename);
  if (options === null || typeof options !== 'object') [options, listener] = [{}, listener ?? options];
  checkType(listener, 'function', 'listener');
  const { interval = DEFAULT_MILLISECONDS, persistent = true, bigint } = options;
  checkInteger(interval, 'interval', 0, 2 ** 31 - 1);
  let watcher = watchers.get(path);
  if (watcher === undefined) {
    watchers.set(path, (watcher = new StatWatcher(path, interval, Boolean(bigint))));
    if (!persistent) watcher.unref();
  }
  return watcher.on('change', listener);
}

/** @param {unknown} filename @param {any} [listener] by default, all */
function unwatchFile(filename, listener) {
  const watcher = watchers.get(toAbsolute(filename));
  if (typeof listener === 'function') watcher?.off('change', listener);
  else watcher?.removeAllListeners('change');
  if (watcher?.listenerCount('change') === 0) watcher.stop();
}

module.exports = { watchFile, unwatchFile };
