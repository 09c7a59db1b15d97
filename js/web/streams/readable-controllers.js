// What an underlying source holds.

const { INTERNAL, checkInternal, defineInterface, requireArguments, toEnforcedInteger } = require('base/idl');
const { detach } = require('web/streams/byte-readable');
const { invalidState } = require('web/streams/promises');

/** @typedef {import('web/streams/byte-readable').ByteReadable} ByteReadable */

/** @template {import('web/streams/readable').Readable} T @param {T} stream */
function whileOpen(stream) {
  if (!stream.isOpen) throw invalidState(`The stream is already ${stream.state === 'errored' ? 'errored' : 'closed'}`);
  return stream;
}

/** @param {unknown} value @param {string} what */
function toView(value, what) {
  if (!ArrayBuffer.isView(value)) throw new TypeError(`${what} is not a typed array or a DataView`);
  const { buffer } = value;
  if (buffer instanceof SharedArrayBuffer || buffer.resizable) throw new TypeError(`${what} is shared or resizable`);
  return /** @type {ArrayBufferView<ArrayBuffer>} */ (value);
}

class ReadableStreamDefaultController {
  #stream;

  /** @param {[key: unknown, stream: import('web/streams/readable').ValueReadable]} internal */
  constructor(...internal) {
    checkInternal(internal[0]);
    this.#stream = internal[1];
  }

  get desiredSize() {
    return this.#stream.desiredSize;
  }

  close() {
    whileOpen(this.#stream).close();
  }

  /** @param {unknown} [chunk] */
  enqueue(chunk = undefined) {
    whileOpen(this.#stream).enqueue(chunk);
  }

  /** @param {unknown} [reason] */
  error(reason = undefined) {
    this.#stream.error(reason);
  }
}

class ReadableStreamBYOBRequest {
  #stream;
  #view;

  /** @param {[key: unknown, stream: ByteReadable, view: Uint8Array<ArrayBuffer>]} internal */
  constructor(...internal) {
    checkInternal(internal[0]);
    this.#stream = internal[1];
    this.#view = internal[2];
  }

  get view() {
    return this.#stream.lent === this.#view ? this.#view : null;
  }

  /** @param {unknown} bytesWritten */
  respond(bytesWritten) {
    const stream = this.#stream;
    requireArguments(arguments.length, 1, 'ReadableStreamBYOBRequest.respond');
    const written = toEnforcedInteger(bytesWritten, 'bytesWritten');
    this.#checkAnswer(this.#view);
    stream.respond(written);
  }

  /** @param {unknown} view */
  respondWithNewView(view) {
    const stream = this.#stream;
    const written = toView(view, 'The view');
    this.#checkAnswer(written);
    stream.respond(written.byteLength, written);
  }

  /** @param {ArrayBufferView<ArrayBuffer>} view */
  #checkAnswer(view) {
    if (this.#stream.lent !== this.#view) throw invalidState('The request is no longer valid');
    if (view.buffer.detached) throw invalidState("The view's buffer is detached");
  }
}

class ReadableByteStreamController {
  #stream;
  /** @type {ReadableStreamBYOBRequest | null} */
  #request = null;
  /** The view that #request is for. @type {Uint8Array | undefined} */
  #lent;

  /** @param {[key: unknown, stream: ByteReadable]} internal */
  constructor(...internal) {
    checkInternal(internal[0]);
    this.#stream = internal[1];
  }

  get byobRequest() {
    const view = this.#stream.lend();
    if (view !== this.#lent) {
      this.#lent = view;
      this.#request = view === undefined ? null : new ReadableStreamBYOBRequest(INTERNAL, this.#stream, view);
    }
    return this.#request;
  }

  get desiredSize() {
    return this.#stream.desiredSize;
  }

  close() {
    const error = whileOpen(this.#stream).requestClose();
    if (error) throw error;
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    const stream = this.#stream;
    const { buffer, byteOffset, byteLength } = toView(chunk, 'The chunk');
    if (byteLength === 0) throw invalidState('The chunk is empty or detached');
    whileOpen(stream).enqueue(new Uint8Array(detach(buffer), byteOffset, byteLength));
  }

  /** @param {unknown} [reason] */
  error(reason = undefined) {
    this.#stream.error(reason);
  }
}

defineInterface(ReadableStreamDefaultController);
defineInterface(ReadableStreamBYOBRequest);
defineInterface(ReadableByteStreamController);

module.exports = { ReadableStreamDefaultController, ReadableStreamBYOBRequest, ReadableByteStreamController, toView };
