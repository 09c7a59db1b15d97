// node:fs: the callback and synchronous forms of node/internal/fs/operations.

const { lazyProperty } = require('core/lazy');
const { loaded } = require('core/require');
const { toOptions, toPath } = require('node/internal/fs/arguments');
const { callbackForm, converted, syncForm } = require('node/internal/fs/forms');
const { BY_DESCRIPTOR, BY_PATH } = require('node/internal/fs/operations');

const native = binding('fs');
const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');

/** @type {Record<string, any>} */
const fs = { __proto__: null, constants: require('node/internal/fs/constants') };

for (const operations of [BY_PATH, BY_DESCRIPTOR]) {
  for (const [name, operation] of Object.entries(operations)) {
    fs[name] = callbackForm(operation, name);
    fs[`${name}Sync`] = syncForm(operation, `${name}Sync`);
  }
}
fs.realpath.native = fs.realpath;
fs.realpathSync.native = fs.realpathSync;

/** @param {string} name @param {string} countKey @param {string} bufferKey */
function promisifyWithCount(name, countKey, bufferKey) {
  fs[name][PROMISIFIED] = (/** @type {unknown[]} */ ...args) =>
    new Promise((resolve, reject) => {
      /** @type {import('node/internal/fs/forms').Done} */
      const done = (error, count, buffer) =>
        error ? reject(error) : resolve({ [countKey]: count, [bufferKey]: buffer });
      fs[name](...args, done);
    });
}
promisifyWithCount('read', 'bytesRead', 'buffer');
promisifyWithCount('readv', 'bytesRead', 'buffers');
promisifyWithCount('write', 'bytesWritten', 'buffer');
promisifyWithCount('writev', 'bytesWritten', 'buffer');

/** @param {Error | null} error */
function rethrow(error) {
  if (error) throw error;
}

const closeWithCallback = fs.close;
fs.close = (/** @type {number} */ fd, callback = rethrow) => closeWithCallback(fd, callback);

/** What cannot be a path names nothing, as the empty path does. @param {unknown} path */
function toPathOrEmpty(path) {
  try {
    return toPath(path);
  } catch {
    return '';
  }
}

fs.existsSync = (/** @type {unknown} */ path) => native.exists(undefined, toPathOrEmpty(path));
fs.exists = callbackForm((done, path) => native.exists((_, found) => done?.(found), toPathOrEmpty(path)), 'exists');
fs.exists[PROMISIFIED] = (/** @type {unknown} */ path) => new Promise((resolve) => fs.exists(path, resolve));

fs.mkdtempDisposableSync = (/** @type {unknown} */ prefix, /** @type {unknown} */ options) => {
  const path = fs.mkdtempSync(prefix, options);
  const fixed = fs.realpathSync(path);
  const remove = () => fs.rmSync(fixed, { recursive: true, force: true });
  return { path, remove, [Symbol.dispose]: remove };
};

fs.openAsBlob = async (/** @type {unknown} */ path, /** @type {unknown} */ options) =>
  new (require('web/blob').Blob)([await fs.promises.readFile(path)], { type: toOptions(options).type });

// Not arrow functions, because some programs call them with `new`.
fs.createReadStream = function createReadStream(/** @type {unknown} */ path, /** @type {unknown} */ options) {
  return new fs.ReadStream(path, options);
};
fs.createWriteStream = function createWriteStream(/** @type {unknown} */ path, /** @type {unknown} */ options) {
  return new fs.WriteStream(path, options);
};

/** @typedef {(path: unknown, options?: unknown, listener?: unknown) => unknown} Watch */
/** @type {Watch} */
fs.watch = (path, options, listener) => require('node/internal/fs/watch').watch(path, options, listener);
/** @type {Watch} */
fs.watchFile = (path, options, listener) => require('node/internal/fs/watch-file').watchFile(path, options, listener);
/** @type {Watch} */
fs.unwatchFile = (path, listener) => require('node/internal/fs/watch-file').unwatchFile(path, listener);

if (loaded('node/internal/threads/state')?.thread.keepsDescriptors) {
  /** @param {number} fd */
  const disown = (fd) => (native.setOwned(fd, false), fd);
  /** @type {import('node/internal/fs/forms').Operation} */
  const open = (done, path, flags, mode) => converted(done, disown, undefined, BY_PATH.open, path, flags, mode);
  Object.assign(fs, { open: callbackForm(open, 'open'), openSync: syncForm(open, 'openSync') });
}

/** @type {import('node/internal/fs/forms').Operation} */
const glob = (done, patterns, options) => require('node/internal/fs/glob').glob(done, patterns, options);
Object.assign(fs, { glob: callbackForm(glob, 'glob'), globSync: syncForm(glob, 'globSync') });

lazyProperty(fs, 'promises', () => require('node/fs/promises'));
lazyProperty(fs, 'Dir', () => require('node/internal/fs/dir').Dir);
lazyProperty(fs, 'Dirent', () => require('node/internal/fs/stats').Dirent);
lazyProperty(fs, 'Stats', () => require('node/internal/fs/stats').Stats);
lazyProperty(fs, 'Utf8Stream', () => require('node/internal/fs/utf8-stream').Utf8Stream);
lazyProperty(fs, 'ReadStream', () => require('node/internal/fs/streams').ReadStream);
lazyProperty(fs, 'WriteStream', () => require('node/internal/fs/streams').WriteStream);

// Filling a dictionary is quicker than growing an ordinary object one hidden class at a time.
module.exports = Object.setPrototypeOf(fs, Object.prototype);
