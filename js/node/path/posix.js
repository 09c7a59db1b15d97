// node:path/posix.

const { lazyProperty } = require('core/lazy');
const { checkPath, collapse, createParsers } = require('node/internal/path');

const SLASH = 47;
/** An empty, `.` or `..` segment. Most paths have none, and need not be taken apart. */
const UNTIDY = /^\.\.?(?:\/|$)|\/(?:\/|\.\.?(?:\/|$))/;

/** @param {string} path */
function isAbsolute(path) {
  checkPath(path);
  return path !== '' && path.charCodeAt(0) === SLASH;
}

/** @param {string} path */
function normalize(path) {
  const isRooted = isAbsolute(path);
  if (!UNTIDY.test(path)) return path || '.';
  const rest = collapse(path, '/', isRooted);
  if (rest === '' && isRooted) return '/';
  return `${isRooted ? '/' : ''}${rest || '.'}${path.endsWith('/') ? '/' : ''}`;
}

/** @param {string[]} paths */
function join(...paths) {
  let joined = '';
  for (const path of paths) {
    checkPath(path);
    if (path !== '') joined = joined === '' ? path : `${joined}/${path}`;
  }
  return normalize(joined);
}

/** @param {string[]} paths */
function resolve(...paths) {
  let joined = '';
  let isRooted = false;
  for (let index = paths.length - 1; index >= -1 && !isRooted; index--) {
    const path = index < 0 ? require('node/process').cwd() : paths[index];
    if (typeof path !== 'string') checkPath(path, `paths[${index}]`);
    if (path === '') continue;
    joined = joined === '' ? path : `${path}/${joined}`;
    isRooted = path.charCodeAt(0) === SLASH;
  }
  if (UNTIDY.test(joined)) return isRooted ? `/${collapse(joined, '/', true)}` : collapse(joined, '/', false) || '.';
  return joined.length > 1 && joined.charCodeAt(joined.length - 1) === SLASH ? joined.slice(0, -1) : joined || '.';
}

/** @param {string} from @param {string} to */
function relative(from, to) {
  checkPath(from, 'from');
  checkPath(to, 'to');
  const start = join(resolve(from), '/');
  const end = join(resolve(to), '/');
  let shared = 0;
  for (let index = 0; index < start.length && start.charCodeAt(index) === end.charCodeAt(index); index++) {
    if (start.charCodeAt(index) === SLASH) shared = index + 1;
  }
  let climb = '';
  for (let index = shared; index < start.length; index++) if (start.charCodeAt(index) === SLASH) climb += '../';
  return (climb + end.slice(shared)).slice(0, -1);
}

const posix = {
  sep: '/',
  delimiter: ':',
  isAbsolute,
  join,
  normalize,
  relative,
  resolve,
  toNamespacedPath: (/** @type {string} */ path) => path,
  ...createParsers(
    '/',
    (code) => code === SLASH,
    (path) => (path !== '' && path.charCodeAt(0) === SLASH ? 1 : 0),
    () => 0,
  ),
};
Object.assign(posix, { posix });
lazyProperty(posix, 'win32', () => require('node/path/win32'));

module.exports = posix;
