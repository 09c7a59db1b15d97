// The file operations, each in the one form that node/internal/fs/forms describes.

const A = require('node/internal/fs/arguments');
const { converted, settle } = require('node/internal/fs/forms');

const { toFd, toId, toInteger, toMode, toOptions, toPath, toSeconds, toSwitch } = A;
const native = binding('fs');
const errors = () => require('base/errors');
/** @type {typeof import('node/internal/fs/stats') | undefined} */
let loadedStats;
const stats = () => (loadedStats ??= require('node/internal/fs/stats'));

/**
 * @typedef {import('node/internal/fs/forms').Done} Done
 * @typedef {import('node/internal/fs/forms').Operation} Operation
 * @typedef {import('node/internal/fs/arguments').Options} Options
 */

/**
 * A job cannot be interrupted, so an abort replaces its outcome.
 * @param {Done} done
 * @param {any} signal
 * @returns {Done}
 */
function abortable(done, signal) {
  if (!signal || !done) return done;
  return (error, result) => (signal.aborted ? done(errors().abortError(signal)) : done(error, result));
}

/**
 * @param {Done} done
 * @param {unknown} target
 * @param {unknown} data
 * @param {unknown} given
 * @param {string} defaultFlag
 */
function store(done, target, data, given, defaultFlag) {
  const options = toOptions(given);
  const { signal } = options;
  const flush = options.flush !== null && toSwitch(options, 'flush');
  const contents = A.toData(data, options.encoding);
  const [file, flags, mode] = [A.toTarget(target), A.toFlags(options.flag || defaultFlag), toMode(options.mode, 0o666)];
  if (done && signal?.aborted) return settle(done, errors().abortError(signal));
  return native.writeFile(abortable(done, signal), file, contents, flags, mode, flush);
}

/** @param {Done} done @param {FsTarget} target @param {boolean} follow @param {Options} [options] */
function status(done, target, follow, options) {
  const mayBeMissing = options?.throwIfNoEntry === false;
  return converted(done, stats().toStats, options?.bigint === true, native.stat, target, follow, mayBeMissing);
}

/**
 * For the natives that give a path.
 * @param {Done} done
 * @param {typeof native.realpath} call
 * @param {FsPath} path
 * @param {unknown} options
 */
function named(done, call, path, options) {
  const { encoding } = toOptions(options);
  return converted(done, A.fromOutput, encoding, call, path, !encoding || A.isUtf8(encoding));
}

/** @param {string | ArrayBuffer} output @param {{ root: FsPath, encoding?: string, withKinds: boolean }} request */
function toEntries(output, { root, encoding, withKinds }) {
  const isText = typeof output === 'string';
  const lines = (isText ? output : A.bufferClass().from(output).toString('latin1')).split('\0');
  lines.pop();
  if (!withKinds) return isText ? lines : lines.map((name) => A.fromText(name, encoding, 'latin1'));
  const { Dirent } = stats();
  let [folder, parent] = ['', root];
  return lines.map((line) => {
    const start = line.lastIndexOf('/') + 1 || 1;
    if (start > 1 && folder !== line.slice(1, start - 1)) {
      folder = line.slice(1, start - 1);
      parent = require('node/path').join(
        A.pathText(root),
        isText ? folder : String(A.fromText(folder, 'utf8', 'latin1')),
      );
    }
    const name = line.slice(start);
    return new Dirent(isText ? name : A.fromText(name, encoding, 'latin1'), line.charCodeAt(0) - 48, parent);
  });
}

/** @param {Done} done @param {FsPath} root @param {Options} options @param {boolean} isOpendir */
function list(done, root, options, isOpendir) {
  const { encoding } = options;
  const withKinds = isOpendir || Boolean(options.withFileTypes);
  const [asText, recursive] = [!encoding || A.isUtf8(encoding), toSwitch(options, 'recursive')];
  return converted(
    done,
    toEntries,
    { root, encoding, withKinds },
    native.readdir,
    root,
    asText,
    withKinds,
    recursive,
    isOpendir,
  );
}

/** @param {unknown} length */
const toLength = (length = 0) =>
  Math.max(0, toInteger(length, 'len', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER));

/** Those that take a path, and so have a promise form. @satisfies {Record<string, Operation>} */
const BY_PATH = {
  /** @type {Operation} */
  readFile(done, target, given) {
    const { encoding, flag, signal } = toOptions(given);
    const file = A.toTarget(target);
    if (done && signal?.aborted) return settle(done, errors().abortError(signal));
    const asText = A.isUtf8(encoding);
    return converted(abortable(done, signal), A.fromOutput, encoding, native.readFile, file, A.toFlags(flag), asText);
  },
  writeFile: (done, target, data, options) => store(done, target, data, options, 'w'),
  appendFile: (done, target, data, options) => store(done, target, data, options, 'a'),
  open: (done, path, flags, mode) => native.open(done, toPath(path), A.toFlags(flags), toMode(mode, 0o666)),
  truncate: (done, path, length) => native.truncate(done, toPath(path), toLength(length)),
  copyFile: (done, from, to, mode) =>
    native.copyFile(done, toPath(from, 'src'), toPath(to, 'dest'), toInteger(mode ?? 0, 'mode', 0, 7)),
  /** @type {Operation} */
  cp: (done, from, to, options) => require('node/internal/fs/copy').copy(done, from, to, options),

  stat: (done, path, options) => status(done, toPath(path), true, options),
  lstat: (done, path, options) => status(done, toPath(path), false, options),
  statfs(done, path, options) {
    const convert = (/** @type {number[]} */ fields) =>
      new (stats().StatFs)(options?.bigint ? fields.map(BigInt) : fields);
    return converted(done, convert, undefined, native.statfs, toPath(path));
  },
  access: (done, path, mode) => native.access(done, toPath(path), toInteger(mode ?? 0, 'mode', 0, 7)),
  chmod: (done, path, mode) => native.chmod(done, toPath(path), toMode(mode)),
  chown: (done, path, uid, gid) => native.chown(done, toPath(path), true, toId(uid, 'uid'), toId(gid, 'gid')),
  lchown: (done, path, uid, gid) => native.chown(done, toPath(path), false, toId(uid, 'uid'), toId(gid, 'gid')),
  utimes: (done, path, atime, mtime) => native.utimes(done, toPath(path), true, toSeconds(atime), toSeconds(mtime)),
  lutimes: (done, path, atime, mtime) => native.utimes(done, toPath(path), false, toSeconds(atime), toSeconds(mtime)),

  rename: (done, from, to) => native.rename(done, toPath(from, 'oldPath'), toPath(to, 'newPath')),
  link: (done, from, to) => native.link(done, toPath(from, 'existingPath'), toPath(to, 'newPath')),
  symlink(done, target, path, type) {
    if (type != null && !['dir', 'file', 'junction'].includes(type)) {
      throw errors().invalidValue('type', type, "must be one of: 'dir', 'file', 'junction', null, undefined");
    }
    return native.symlink(done, toPath(target, 'target'), toPath(path));
  },
  readlink: (done, path, options) => named(done, native.readlink, toPath(path), options),
  realpath: (done, path, options) => named(done, native.realpath, toPath(path) || '.', options),
  unlink: (done, path) => native.unlink(done, toPath(path)),

  mkdir(done, path, given) {
    const options = typeof given === 'object' ? given : { mode: given };
    return native.mkdir(done, toPath(path), toMode(options?.mode, 0o777), toSwitch(options, 'recursive'));
  },
  mkdtemp: (done, prefix, options) => named(done, native.mkdtemp, toPath(prefix, 'prefix'), options),
  readdir: (done, path, options) => list(done, toPath(path), toOptions(options), false),
  /** @type {Operation} */
  opendir(done, given, options) {
    const path = toPath(given);
    const { Dir } = require('node/internal/fs/dir');
    return converted(done, (entries) => new Dir(path, entries), undefined, list, path, toOptions(options), true);
  },
  rmdir(done, path, options) {
    if (options?.recursive !== undefined) {
      throw errors().invalidValue('options.recursive', options.recursive, 'is no longer supported');
    }
    return native.rmdir(done, toPath(path));
  },
  rm(done, path, options) {
    if (options !== undefined) errors().checkType(options, 'object', 'options');
    const [place, recursive, force] = [toPath(path), toSwitch(options, 'recursive'), toSwitch(options, 'force')];
    const { maxRetries = 0, retryDelay = 100 } = options ?? {};
    toInteger(maxRetries, 'options.maxRetries', 0, 2 ** 32 - 1);
    toInteger(retryDelay, 'options.retryDelay', 0, 2 ** 31 - 1);
    if (!recursive || maxRetries === 0) return native.rm(done, place, recursive, force);
    return require('node/internal/fs/remove').removeWithRetries(done, place, force, maxRetries, retryDelay);
  },
};

/** @type {typeof import('node/internal/fs/read-write') | undefined} */
let loadedTransfers;
const transfers = () => (loadedTransfers ??= require('node/internal/fs/read-write'));

/** @satisfies {Record<string, Operation>} */
const BY_DESCRIPTOR = {
  close: (done, fd) => native.close(done, toFd(fd)),
  read: (done, fd, buffer, offset, length, position) =>
    transfers().read(done, toFd(fd), buffer, offset, length, position),
  write: (done, fd, data, offset, length, position) =>
    transfers().write(done, toFd(fd), data, offset, length, position),
  readv: (done, fd, buffers, position) => transfers().vectored(done, native.read, toFd(fd), buffers, position),
  writev: (done, fd, buffers, position) => transfers().vectored(done, native.write, toFd(fd), buffers, position),
  fstat: (done, fd, options) => status(done, toFd(fd), true, options),
  ftruncate: (done, fd, length) => native.truncate(done, toFd(fd), toLength(length)),
  fsync: (done, fd) => native.sync(done, toFd(fd), false),
  fdatasync: (done, fd) => native.sync(done, toFd(fd), true),
  fchmod: (done, fd, mode) => native.chmod(done, toFd(fd), toMode(mode)),
  fchown: (done, fd, uid, gid) => native.chown(done, toFd(fd), true, toId(uid, 'uid'), toId(gid, 'gid')),
  futimes: (done, fd, atime, mtime) =>
    native.utimes(done, toFd(fd), true, toSeconds(atime, 'atime'), toSeconds(mtime, 'mtime')),
};

module.exports = { BY_DESCRIPTOR, BY_PATH };
