// What `stat` and `readdir` tell of a file.

const C = require('node/internal/fs/constants');

const FIELD_COUNT = 18;
const { statFields } = binding('fs');
const doubles = new Float64Array(statFields, 0, FIELD_COUNT);
const integers = new BigInt64Array(statFields, FIELD_COUNT * 8);

/** The questions that `Stats` and `Dirent` both answer. */
class Kind {
  /** @param {number} _format one of the S_IF constants */
  _checkModeProperty(_format) {
    return false;
  }

  isFile() {
    return this._checkModeProperty(C.S_IFREG);
  }
  isDirectory() {
    return this._checkModeProperty(C.S_IFDIR);
  }
  isSymbolicLink() {
    return this._checkModeProperty(C.S_IFLNK);
  }
  isFIFO() {
    return this._checkModeProperty(C.S_IFIFO);
  }
  isSocket() {
    return this._checkModeProperty(C.S_IFSOCK);
  }
  isCharacterDevice() {
    return this._checkModeProperty(C.S_IFCHR);
  }
  isBlockDevice() {
    return this._checkModeProperty(C.S_IFBLK);
  }
}

/** @template {number | bigint} T */
class Status extends Kind {
  /** @param {ArrayLike<T>} fields */
  constructor(fields) {
    super();
    this.dev = fields[0];
    this.mode = fields[1];
    this.nlink = fields[2];
    this.uid = fields[3];
    this.gid = fields[4];
    this.rdev = fields[5];
    this.blksize = fields[6];
    this.ino = fields[7];
    this.size = fields[8];
    this.blocks = fields[9];
  }

  /** @param {number} format */
  _checkModeProperty(format) {
    return (Number(this.mode) & C.S_IFMT) === format;
  }
}

const TIMES = ['atime', 'mtime', 'ctime', 'birthtime'];

// Dates are costly and seldom read, so each is made when it is.
for (const name of TIMES) {
  Object.defineProperty(Status.prototype, name, {
    enumerable: true,
    configurable: true,
    get() {
      return (this[name] = new Date(Math.round(Number(this[`${name}Ms`]))));
    },
    set(value) {
      Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
    },
  });
}

/** @extends {Status<number>} */
class Stats extends Status {
  /** A script gives the fields in their order, with the times in milliseconds. @param {any} [first] */
  constructor(first) {
    super(first === doubles ? doubles : arguments);
    if (first !== doubles) {
      TIMES.forEach((name, index) => Reflect.set(this, `${name}Ms`, arguments[10 + index]));
      return;
    }
    this.atimeMs = doubles[10] * 1e3 + doubles[11] / 1e6;
    this.mtimeMs = doubles[12] * 1e3 + doubles[13] / 1e6;
    this.ctimeMs = doubles[14] * 1e3 + doubles[15] / 1e6;
    this.birthtimeMs = doubles[16] * 1e3 + doubles[17] / 1e6;
  }
}

/** @extends {Status<bigint>} */
class BigIntStats extends Status {
  constructor() {
    super(new BigUint64Array(statFields, integers.byteOffset));
    const exact = TIMES.map((_, index) => integers[10 + 2 * index] * 1_000_000_000n + integers[11 + 2 * index]);
    TIMES.forEach((name, index) => Reflect.set(this, `${name}Ms`, exact[index] / 1_000_000n));
    TIMES.forEach((name, index) => Reflect.set(this, `${name}Ns`, exact[index]));
  }
}

/** Reads the result of the latest `stat`. @param {true | undefined} isFound @param {boolean} bigint */
const toStats = (isFound, bigint) => isFound && (bigint ? new BigIntStats() : new Stats(doubles));

/** What stands for a file that is missing. @param {boolean} bigint */
function emptyStats(bigint) {
  doubles.fill(0);
  integers.fill(0n);
  return toStats(true, bigint);
}

class StatFs {
  /** @param {(number | bigint)[]} fields */
  constructor(fields) {
    const [type, bsize, frsize, blocks, bfree, bavail, files, ffree] = fields;
    Object.assign(this, { type, bsize, frsize, blocks, bfree, bavail, files, ffree });
  }
}

/** By the UV_DIRENT constants. */
const FORMATS = [0, C.S_IFREG, C.S_IFDIR, C.S_IFLNK, C.S_IFIFO, C.S_IFSOCK, C.S_IFCHR, C.S_IFBLK];

class Dirent extends Kind {
  #format;

  /** @param {string | Uint8Array} name @param {number} kind @param {FsPath} parentPath */
  constructor(name, kind, parentPath) {
    super();
    this.name = name;
    this.parentPath = parentPath;
    this.#format = FORMATS[kind];
  }

  /** @param {number} format */
  _checkModeProperty(format) {
    return this.#format === format;
  }
}

/** @param {string} name @param {{ mode: number }} stats @param {string} parentPath */
const direntOf = (name, { mode }, parentPath) => new Dirent(name, FORMATS.indexOf(mode & C.S_IFMT), parentPath);

module.exports = { Dirent, StatFs, Stats, direntOf, emptyStats, toStats };
