// node:tty.

const { agent } = require('core/agent');
const { lazyProperty } = require('core/lazy');

const native = binding('terminal');

/** @param {number} fd */
const isatty = (fd) => Number.isInteger(fd) && native.isTerminal(fd);

/** Bits of colour, by the conventions that terminals follow. @param {Record<string, string | undefined>} [env] */
function getColorDepth(env = require('node/process').env) {
  const { FORCE_COLOR: forced, TERM: terminal = '', COLORTERM: colors } = env;
  if (forced !== undefined) return { '': 4, 1: 4, true: 4, 2: 8, 3: 24 }[forced] ?? 1;
  if (env.NO_COLOR || env.NODE_DISABLE_COLORS || terminal === 'dumb') return 1;
  if (colors === 'truecolor' || colors === '24bit' || env.TMUX || /truecolor|direct|kitty/.test(terminal)) return 24;
  if (terminal.includes('256')) return 8;
  return colors || /^(screen|tmux|xterm|vt[12]|rxvt)|color|ansi|linux/.test(terminal) ? 4 : 1;
}

/** @param {number} fd */
function checkDescriptor(fd) {
  if (fd >= 0 && fd === (fd | 0)) return fd;
  throw require('base/errors').nodeError(RangeError, 'ERR_INVALID_FD', `"fd" must be a positive integer: ${fd}`);
}

const defineReadStream = () =>
  class ReadStream extends require('node/internal/process/input').InputStream {
    isTTY = true;
    isRaw = false;

    /** @param {number} fd @param {object} [options] */
    constructor(fd, options) {
      super(checkDescriptor(fd), { highWaterMark: 0, ...options });
    }

    /** @param {boolean} mode */
    setRawMode(mode) {
      native.setRawMode(this.fd, Boolean(mode));
      this.isRaw = Boolean(mode);
      return this;
    }
  };

const defineWriteStream = () =>
  class WriteStream extends require('node/internal/process/output').OutputStream {
    isTTY = true;
    /** @type {number | undefined} */
    columns;
    /** @type {number | undefined} */
    rows;

    /** @param {number} fd */
    constructor(fd) {
      super(checkDescriptor(fd));
      [this.columns, this.rows] = native.windowSize(fd) ?? [];
      if (agent.traits.ownsProcess && fd <= 2) require('node/process').on('SIGWINCH', () => this.#resize());
    }

    #resize() {
      const [columns, rows] = native.windowSize(this.fd) ?? [];
      if (columns === this.columns && rows === this.rows) return;
      Object.assign(this, { columns, rows }).emit('resize');
    }

    getWindowSize() {
      return [this.columns, this.rows];
    }

    /** @param {Record<string, string>} [env] */
    getColorDepth(env) {
      return getColorDepth(env);
    }

    /** @param {any} [count] may be left out @param {Record<string, string>} [env] */
    hasColors(count = 16, env = undefined) {
      if (typeof count === 'object' && env === undefined) [count, env] = [16, count];
      require('base/errors').checkInteger(count, 'count', 2);
      return count <= 2 ** getColorDepth(env);
    }

    /** @param {number} x @param {any} [y] @param {any} [callback] */
    cursorTo(x, y, callback) {
      return require('node/readline').cursorTo(this, x, y, callback);
    }

    /** @param {number} dx @param {number} dy @param {any} [callback] */
    moveCursor(dx, dy, callback) {
      return require('node/readline').moveCursor(this, dx, dy, callback);
    }

    /** @param {number} direction @param {any} [callback] */
    clearLine(direction, callback) {
      return require('node/readline').clearLine(this, direction, callback);
    }

    /** @param {any} [callback] */
    clearScreenDown(callback) {
      return require('node/readline').clearScreenDown(this, callback);
    }
  };

// Most packages want only `isatty`, and need not load streams.
const tty = { isatty };
lazyProperty(tty, 'ReadStream', defineReadStream);
lazyProperty(tty, 'WriteStream', defineWriteStream);

/**
 * @typedef {object} Streams
 * @property {ReturnType<typeof defineReadStream>} ReadStream
 * @property {ReturnType<typeof defineWriteStream>} WriteStream
 */
module.exports = /** @type {typeof tty & Streams} */ (tty);
