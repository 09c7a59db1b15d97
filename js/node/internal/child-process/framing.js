// Messages as bytes. `json` is one line for each, as in Node. `advanced` is a length, then `v8.serialize`.

const { Buffer } = require('node/buffer');

const NEWLINE = 10;
const HEADER = 4;

/** @typedef {ReturnType<typeof Buffer.from>} Bytes */

class JsonFraming {
  /** The start of a line. @type {Bytes[]} */
  #partial = [];

  get isInsideMessage() {
    return this.#partial.length > 0;
  }

  /** @param {unknown} message */
  encode(message) {
    return `${JSON.stringify(message)}\n`;
  }

  /** @param {Bytes} bytes lent for this call @returns {string[]} the frames that they complete */
  split(bytes) {
    const end = bytes.lastIndexOf(NEWLINE);
    /** @type {string[]} */
    let lines = [];
    if (end >= 0) {
      const head = bytes.subarray(0, end);
      lines = (this.isInsideMessage ? Buffer.concat([...this.#partial.splice(0), head]) : head).toString().split('\n');
    }
    if (end + 1 < bytes.length) this.#partial.push(Buffer.from(bytes.subarray(end + 1)));
    return lines;
  }

  /** @param {any} frame */
  decode(frame) {
    return JSON.parse(frame);
  }
}

class AdvancedFraming {
  /** @type {Bytes[]} */
  #partial = [];
  #size = 0;
  /** The size at which the first frame, or its header, is whole. Room is taken only as the bytes come. */
  #needed = HEADER;

  get isInsideMessage() {
    return this.#size > 0;
  }

  /** @param {unknown} message */
  encode(message) {
    const body = require('node/v8').serialize(message);
    const frame = Buffer.allocUnsafe(HEADER + body.length);
    frame.writeUInt32BE(body.length);
    frame.set(body, HEADER);
    return frame;
  }

  /** @param {Bytes} bytes lent for this call @returns {Bytes[]} the frames that they complete, lent likewise */
  split(bytes) {
    this.#size += bytes.length;
    if (this.#size < this.#needed) {
      this.#partial.push(Buffer.from(bytes));
      return [];
    }
    /** @type {any} */
    let rest = this.#partial.length > 0 ? Buffer.concat([...this.#partial.splice(0), bytes]) : bytes;
    const frames = [];
    while ((this.#needed = HEADER + (rest.length < HEADER ? 0 : rest.readUInt32BE(0))) <= rest.length) {
      frames.push(rest.subarray(HEADER, this.#needed));
      rest = rest.subarray(this.#needed);
    }
    this.#size = rest.length;
    if (rest.length > 0) this.#partial.push(Buffer.from(rest));
    return frames;
  }

  /** @param {any} frame */
  decode(frame) {
    return require('node/v8').deserialize(frame);
  }
}

/** @param {string} serialization */
const framingFor = (serialization) => (serialization === 'advanced' ? new AdvancedFraming() : new JsonFraming());

module.exports = { framingFor };
