// node:path/win32.

const { checkPath, collapse, createParsers } = require('node/internal/path');

/** A share or a drive, then the separator that makes a path absolute. */
const ROOT = /^(?:[\\/]{2}([^\\/]+)[\\/]+([^\\/]+)|([a-z]:))?([\\/])?/i;

/** @param {number} code */
const isSeparator = (code) => code === 47 || code === 92;

/** @param {string} path */
function dissect(path) {
  const [root, server, share, drive = '', separator] = /** @type {RegExpExecArray} */ (ROOT.exec(path));
  // In \\?\ and \\.\ the next segment is a device, and no part of the root.
  if (server === '?' || server === '.') return { device: `\\\\${server}`, isRooted: true, rest: path.slice(4), root };
  const device = server ? `\\\\${server}\\${share}` : drive;
  return { device, isRooted: Boolean(server || separator), rest: path.slice(root.length), root };
}

/** @param {string} rest @param {boolean} isRooted */
const tidy = (rest, isRooted) => collapse(rest.replaceAll('/', '\\'), '\\', isRooted);

/** @param {string} path */
function isAbsolute(path) {
  checkPath(path);
  return dissect(path).isRooted;
}

/** @param {string} path */
function normalize(path) {
  checkPath(path);
  const { device, isRooted, rest } = dissect(path);
  let tail = tidy(rest, isRooted) || (isRooted ? '' : '.');
  if (tail !== '' && isSeparator(path.charCodeAt(path.length - 1))) tail += '\\';
  // A relative path must not come out as one that names a drive.
  const couldBeDrive = !device && !isRooted && (/^[a-z]:/i.test(tail) || /:([\\/]|$)/.test(path));
  return `${couldBeDrive ? '.\\' : device}${isRooted ? '\\' : ''}${tail}`;
}

/** @param {string[]} paths */
function join(...paths) {
  paths.forEach((path) => checkPath(path));
  const parts = paths.filter(Boolean);
  const joined = parts.join('\\');
  // Only a first part that names a server makes a share.
  return normalize(/^[\\/]{2}[^\\/]/.test(parts[0] ?? '') ? joined : joined.replace(/^[\\/]{2,}/, '\\'));
}

/** @param {string[]} paths */
function resolve(...paths) {
  let [device, isRooted, rest] = ['', false, ''];
  for (let index = paths.length - 1; index >= -1 && !(isRooted && device); index--) {
    const path = index < 0 ? require('node/process').cwd() : paths[index];
    checkPath(path, `paths[${index}]`);
    const part = dissect(path);
    if (part.device && device && part.device.toLowerCase() !== device.toLowerCase()) continue;
    device ||= part.device;
    if (isRooted) continue;
    rest = `${part.rest}\\${rest}`;
    isRooted = part.isRooted;
  }
  return `${device}${isRooted ? '\\' : ''}${tidy(rest, isRooted)}` || '.';
}

/** @param {string} from @param {string} to */
function relative(from, to) {
  checkPath(from, 'from');
  checkPath(to, 'to');
  const [start, end] = [from, to].map((path) => resolve(path).split('\\').filter(Boolean));
  let shared = 0;
  while (shared < start.length && start[shared].toLowerCase() === end[shared]?.toLowerCase()) shared++;
  if (shared === 0 && start.length > 0 && end.length > 0) return resolve(to);
  return start.slice(shared).fill('..').concat(end.slice(shared)).join('\\');
}

/** @param {string} path */
function toNamespacedPath(path) {
  if (typeof path !== 'string' || path === '') return path;
  const resolved = resolve(path);
  if (/^\\\\[^?.]/.test(resolved)) return `\\\\?\\UNC\\${resolved.slice(2)}`;
  return /^[a-z]:\\/i.test(resolved) ? `\\\\?\\${resolved}` : resolved.length <= 2 ? path : resolved;
}

const win32 = {
  sep: '\\',
  delimiter: ';',
  isAbsolute,
  join,
  normalize,
  relative,
  resolve,
  toNamespacedPath,
  posix: require('node/path/posix'),
  ...createParsers(
    '\\',
    isSeparator,
    (path) => dissect(path).root.length,
    (path) => (/^[a-z]:/i.test(path) ? 2 : 0),
  ),
};

module.exports = Object.assign(win32, { win32 });
