// https://encoding.spec.whatwg.org/#interface-textdecoderstream

const { uncurry } = require('core/intrinsics');
const { TextDecoder, encodeUtf8 } = require('web/encoding');
const { defineInterface, toBytes } = require('base/idl');
const { createTransform } = require('web/streams/transform-stream');

const decode = uncurry(TextDecoder.prototype.decode);
const MORE_FOLLOWS = { stream: true };

class TextDecoderStream {
  #decoder;
  #sides;

  /** @param {unknown} [label] @param {unknown} [options] */
  constructor(label = 'utf-8', options = undefined) {
    const decoder = (this.#decoder = new TextDecoder(label, options));
    /** @param {string} text @param {{ enqueue(text: string): void }} stream */
    const pass = (text, stream) => (text ? stream.enqueue(text) : undefined);
    this.#sides = createTransform(
      (chunk, stream) => pass(decode(decoder, toBytes(chunk, 'The chunk'), MORE_FOLLOWS), stream),
      (stream) => pass(decode(decoder), stream),
    );
  }

  get encoding() {
    return this.#decoder.encoding;
  }

  get fatal() {
    return this.#decoder.fatal;
  }

  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }

  get readable() {
    return this.#sides.readable;
  }

  get writable() {
    return this.#sides.writable;
  }
}

class TextEncoderStream {
  #encoding = 'utf-8';
  /** The first half of a surrogate pair, if the last chunk ended with one. */
  #half = '';
  #sides = createTransform(
    (chunk, stream) => {
      const text = `${this.#half}${chunk}`;
      const splitsPair = text !== '' && (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800;
      this.#half = splitsPair ? text.slice(-1) : '';
      const whole = splitsPair ? text.slice(0, -1) : text;
      if (whole) stream.enqueue(encodeUtf8(whole));
    },
    (stream) => {
      if (this.#half) stream.enqueue(encodeUtf8(this.#half));
    },
  );

  get encoding() {
    return this.#encoding;
  }

  get readable() {
    return this.#sides.readable;
  }

  get writable() {
    return this.#sides.writable;
  }
}

defineInterface(TextDecoderStream);
defineInterface(TextEncoderStream);

module.exports = { TextDecoderStream, TextEncoderStream };
