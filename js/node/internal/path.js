// What POSIX and Windows paths have in common: all that happens after the root.

const DOT = 46;

/** @param {unknown} value @returns {asserts value is string} */
function checkPath(value, name = 'path') {
  if (typeof value !== 'string') throw require('base/errors').invalidType(name, 'of type string', value);
}

/**
 * Drops empty and `.` segments, and lets each `..` cancel the one before it.
 * @param {string} path
 * @param {string} sep
 * @param {boolean} isRooted nothing is above a root
 */
function collapse(path, sep, isRooted) {
  /** Where each run of neighbouring segments starts and ends, in turn. @type {number[]} */
  const runs = [];
  let count = 0;
  let kept = '';
  for (let start = 0, end; start < path.length; start = end + 1) {
    end = path.indexOf(sep, start);
    if (end < 0) end = path.length;
    const length = end - start;
    const isDots = length <= 2 && path.charCodeAt(start) === DOT && path.charCodeAt(end - 1) === DOT;
    if (length === 0 || (isDots && length === 1)) continue;
    if (!isDots) {
      if (count === 0 || runs[count - 1] !== start - 1) {
        runs[count] = start;
        count += 2;
      }
      runs[count - 1] = end;
    } else if (count > 0) {
      let cut = runs[count - 1] - 1;
      while (cut > runs[count - 2] && path[cut] !== sep) cut--;
      if (cut > runs[count - 2]) runs[count - 1] = cut;
      else count -= 2;
    } else if (!isRooted) {
      kept += kept === '' ? '..' : `${sep}..`;
    }
  }
  for (let at = 0; at < count; at += 2) kept += path.slice(kept === '' ? runs[at] : runs[at] - 1, runs[at + 1]);
  return kept;
}

/**
 * @param {string} sep
 * @param {(code: number) => boolean} isSeparator
 * @param {(path: string) => number} rootLength
 * @param {(path: string) => number} driveLength the part of the root that cannot be a base name
 */
function createParsers(sep, isSeparator, rootLength, driveLength) {
  /** Where the last segment ends. @param {string} path @param {number} floor */
  function endOfName(path, floor) {
    let end = path.length;
    while (end > floor && isSeparator(path.charCodeAt(end - 1))) end--;
    return end;
  }

  /** @param {string} path @param {number} floor @param {number} end */
  function startOfName(path, floor, end) {
    let start = end;
    while (start > floor && !isSeparator(path.charCodeAt(start - 1))) start--;
    return start;
  }

  /** @param {string} path @param {number} start @param {number} end */
  function extensionOf(path, start, end) {
    let dot = end - 1;
    while (dot > start && path.charCodeAt(dot) !== DOT) dot--;
    const isParent = end - start === 2 && path.charCodeAt(start) === DOT;
    return dot <= start || isParent ? '' : path.slice(dot, end);
  }

  return {
    /** @param {string} path */
    dirname(path) {
      checkPath(path);
      const root = rootLength(path);
      const start = startOfName(path, root, endOfName(path, root));
      if (start === root) return path.slice(0, root) || '.';
      return sep === '/' && root === 1 && start === 2 ? '//' : path.slice(0, start - 1);
    },

    /** @param {string} path @param {string} [suffix] */
    basename(path, suffix) {
      if (suffix !== undefined) checkPath(suffix, 'suffix');
      checkPath(path);
      const floor = driveLength(path);
      const end = endOfName(path, floor);
      const name = path.slice(startOfName(path, floor, end), end);
      if (!suffix) return name;
      if (suffix === path) return '';
      return name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
    },

    /** @param {string} path */
    extname(path) {
      checkPath(path);
      const floor = driveLength(path);
      const end = endOfName(path, floor);
      return extensionOf(path, startOfName(path, floor, end), end);
    },

    /** @param {string} path */
    parse(path) {
      checkPath(path);
      const floor = rootLength(path);
      const end = endOfName(path, floor);
      const start = startOfName(path, floor, end);
      const root = path.slice(0, floor);
      const base = path.slice(start, end);
      const ext = extensionOf(base, 0, base.length);
      const dir = start > floor ? path.slice(0, start - 1) : root;
      return { root, dir, base, ext, name: ext === '' ? base : base.slice(0, base.length - ext.length) };
    },

    /** @param {{ root?: string, dir?: string, base?: string, name?: string, ext?: string }} parts */
    format(parts) {
      if (typeof parts !== 'object' || parts === null || Array.isArray(parts)) {
        throw require('base/errors').invalidType('pathObject', 'of type object', parts);
      }
      const { root, dir, base, name, ext } = parts;
      const file = base || `${name || ''}${!ext || ext[0] === '.' ? '' : '.'}${ext || ''}`;
      return !dir || dir === root ? `${root || ''}${file}` : `${dir}${sep}${file}`;
    },

    /** @param {string} path @param {string} pattern */
    matchesGlob(path, pattern) {
      checkPath(path);
      checkPath(pattern, 'pattern');
      return require('node/internal/glob').matchesGlob(path.replaceAll(sep, '/'), pattern);
    },
  };
}

module.exports = { checkPath, collapse, createParsers };
