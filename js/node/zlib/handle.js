const { configure, named } = require('node/zlib/options');

/** A zlib stream's `_handle`. Node does not document it, but `tar`, `pngjs` and `ssh2` depend on it. */
class Handle {
  /** @type {number | (() => import('web/compression/coder').Coder)} */
  #source;
  /** Where `writeSync` also leaves the room and the unread count. @type {Uint32Array | undefined} */
  #writeState;

  /** @param {number | (() => import('web/compression/coder').Coder)} source a stream's coder, or a mode for `init` */
  constructor(source) {
    this.#source = source;
  }

  /**
   * Starts a handle that a package has made for itself.
   * @param {number} windowBits @param {number} level @param {number} memLevel @param {number} strategy
   * @param {Uint32Array} writeState @param {unknown} _onWritten @param {Uint8Array} [dictionary]
   */
  init(windowBits, level, memLevel, strategy, writeState, _onWritten, dictionary) {
    if (typeof this.#source !== 'number') throw new Error('The zlib handle is initialized already');
    const { coder } = configure(this.#source, { windowBits, level, memLevel, strategy, dictionary });
    this.#source = () => coder;
    this.#writeState = writeState;
  }

  #currentCoder() {
    if (typeof this.#source === 'number') throw new Error('The zlib handle is not initialized');
    return this.#source();
  }

  /**
   * If the output fills up, the next call must pass the rest of the same input.
   * @param {number} flush
   * @param {Uint8Array} input @param {number} inputStart @param {number} inputLength
   * @param {Uint8Array} output @param {number} outputStart @param {number} room
   * @returns {[unread: number, room: number]}
   */
  writeSync(flush, input, inputStart, inputLength, output, outputStart, room) {
    const coder = this.#currentCoder();
    const fresh = coder.hasMore ? undefined : input.subarray(inputStart, inputStart + inputLength);
    try {
      const piece = coder.step(fresh, flush, room);
      if (piece) output.set(piece, outputStart);
      const left = room - (piece?.length ?? 0);
      this.#writeState?.set([left, coder.unread]);
      return [coder.unread, left];
    } catch (error) {
      throw named(error);
    }
  }

  close() {
    this.#currentCoder().close();
  }
}

module.exports = { Handle };
