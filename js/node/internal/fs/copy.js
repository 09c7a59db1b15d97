// `fs.cp`.

const { checkType, nodeError } = require('base/errors');
const { pathText, toInteger, toPath, toSwitch } = require('node/internal/fs/arguments');
const { inSteps } = require('node/internal/fs/forms');
const { BY_PATH: fs } = require('node/internal/fs/operations');
const { basename, dirname, join, resolve } = require('node/path');

/**
 * @typedef {import('node/internal/fs/forms').Operation} Operation
 * @typedef {Generator<[Operation, ...unknown[]], any, any>} Steps
 * @typedef {ReturnType<typeof toSettings>} Settings
 */

const IF_PRESENT = { bigint: true, throwIfNoEntry: false };

/** @param {import('node/internal/fs/arguments').Options} options */
function toSettings(options) {
  checkType(options, 'object', 'options');
  if (options.filter !== undefined) checkType(options.filter, 'function', 'options.filter');
  if (options.dereference && options.verbatimSymlinks) {
    const message = 'Option "dereference" cannot be used in combination with option "verbatimSymlinks"';
    throw nodeError(TypeError, 'ERR_INCOMPATIBLE_OPTION_PAIR', message);
  }
  return {
    /** @type {((from: string, to: string) => unknown) | undefined} */
    filter: options.filter,
    mode: toInteger(options.mode ?? 0, 'mode', 0, 7),
    stat: toSwitch(options, 'dereference') ? fs.stat : fs.lstat,
    errorOnExist: toSwitch(options, 'errorOnExist'),
    force: toSwitch(options, 'force', true),
    preserveTimestamps: toSwitch(options, 'preserveTimestamps'),
    recursive: toSwitch(options, 'recursive'),
    verbatimSymlinks: toSwitch(options, 'verbatimSymlinks'),
  };
}

/** @param {string} code @param {string} message @param {string} path */
const refusal = (code, message, path) => Object.assign(nodeError(Error, code, message), { syscall: 'cp', path });

/** @param {string} path */
const alreadyExists = (path) => refusal('ERR_FS_CP_EEXIST', `Target already exists: ${path}`, path);

/** A filter may answer with a promise, if the copy can wait. @type {Operation} */
function ask(done, filter, from, to) {
  const answer = filter(from, to);
  if (done)
    return Promise.resolve(answer).then(
      (value) => done(null, value),
      (error) => done(error ?? new Error(error)),
    );
  if (!(answer instanceof Promise)) return answer;
  throw nodeError(TypeError, 'ERR_INVALID_RETURN_VALUE', 'The "filter" of cpSync must return a boolean, not a promise');
}

/** Where `path` is, or would be once made, with links resolved. @param {string} path @returns {Steps} */
function* locate(path) {
  if (yield [fs.stat, path, IF_PRESENT]) return yield [fs.realpath, path];
  return join(yield* locate(dirname(path)), basename(path));
}

/** Refuses if one link leads into the folder of the other. @param {string} from @param {string} to @returns {Steps} */
function* checkLinkReplacement(from, to) {
  const wanted = resolve(dirname(from), yield [fs.readlink, from]);
  const current = resolve(dirname(to), yield [fs.readlink, to]);
  if (wanted === current) return;
  if (current.startsWith(join(wanted, '/')) && (yield [fs.stat, from, IF_PRESENT])?.isDirectory()) {
    throw refusal('ERR_FS_CP_EINVAL', `Cannot copy ${wanted} to a subdirectory of self ${current}`, to);
  }
  if (wanted.startsWith(join(current, '/')) && (yield [fs.stat, to, IF_PRESENT])?.isDirectory()) {
    throw refusal('ERR_FS_CP_SYMLINK_TO_SUBDIRECTORY', `Cannot overwrite ${current} with ${wanted}`, to);
  }
}

/** @param {string} from @param {string} to @param {Settings} settings @param {boolean} isTop @returns {Steps} */
function* copyEntry(from, to, settings, isTop) {
  if (settings.filter && !(yield [ask, settings.filter, from, to])) return;
  const source = yield [settings.stat, from, { bigint: true }];
  const existing = yield [settings.stat, to, IF_PRESENT];
  if (existing?.ino === source.ino && existing.dev === source.dev) {
    throw refusal('ERR_FS_CP_EINVAL', `src and dest cannot be the same ${to}`, to);
  }
  if (existing && source.isDirectory() !== existing.isDirectory()) {
    throw source.isDirectory()
      ? refusal('ERR_FS_CP_DIR_TO_NON_DIR', `Cannot overwrite non-directory ${to} with directory ${from}`, to)
      : refusal('ERR_FS_CP_NON_DIR_TO_DIR', `Cannot overwrite directory ${to} with non-directory ${from}`, to);
  }
  if (isTop && source.isDirectory()) {
    if (`${yield* locate(resolve(to))}/`.startsWith(join(yield [fs.realpath, from], '/'))) {
      throw refusal('ERR_FS_CP_EINVAL', `Cannot copy ${from} to a subdirectory of self ${to}`, to);
    }
    if (!settings.recursive)
      throw refusal('ERR_FS_EISDIR', `Recursive option not enabled, cannot copy a directory: ${from}`, from);
  }
  if (source.isSocket()) throw refusal('ERR_FS_CP_SOCKET', `Cannot copy a socket file: ${from}`, to);
  if (source.isFIFO()) throw refusal('ERR_FS_CP_FIFO_PIPE', `Cannot copy a FIFO pipe: ${from}`, to);
  if (isTop && !existing) yield [fs.mkdir, dirname(to), { recursive: true }];

  if (source.isDirectory()) {
    if (!existing) yield [fs.mkdir, to];
    else if (settings.errorOnExist && !settings.force) throw alreadyExists(to);
    for (const name of yield [fs.readdir, from]) yield* copyEntry(join(from, name), join(to, name), settings, false);
    if (!existing) yield [fs.chmod, to, Number(source.mode)];
    return;
  }
  if (existing && !settings.force) {
    if (settings.errorOnExist) throw alreadyExists(to);
    return;
  }
  if (existing?.isSymbolicLink() && source.isSymbolicLink()) yield* checkLinkReplacement(from, to);
  // As in Node, a link replaces only a link.
  if (existing && (existing.isSymbolicLink() || !source.isSymbolicLink())) yield [fs.unlink, to];
  if (source.isSymbolicLink()) {
    const target = yield [fs.readlink, from];
    yield [fs.symlink, settings.verbatimSymlinks ? target : resolve(dirname(from), target), to];
    return;
  }
  yield [fs.copyFile, from, to, settings.mode];
  if (settings.preserveTimestamps) yield [fs.utimes, to, Number(source.atimeNs) / 1e9, Number(source.mtimeNs) / 1e9];
}

/** @type {Operation} */
const copy = (done, from, to, options = {}) =>
  inSteps(done, copyEntry(pathText(toPath(from, 'src')), pathText(toPath(to, 'dest')), toSettings(options), true));

module.exports = { copy };
