const { named } = require('node/zlib/options');

/** A zlib stream's `_handle`. Node does not document it, but `tar` and `pngjs` depend on it. */
class Handle {
  #currentCoder;

  /** @param {() => import('web/compression/coder').Coder} currentCoder */
  constructor(currentCoder) {
    this.#currentCoder = currentCoder;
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
      return [coder.unread, room - (piece?.length ?? 0)];
    } catch (error) {
      throw named(error);
    }
  }

  close() {
    this.#currentCoder().close();
  }
}

module.exports = { Handle };
