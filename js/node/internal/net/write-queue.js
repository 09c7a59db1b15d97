// What a stream could not write at once.

const { contextForTask } = require('core/loop');
const { Queue } = require('base/queue');
const { Buffer } = require('node/buffer');
const { ERRNO } = require('node/internal/net/errors');

const native = binding('sockets');

/** A native write gives this, minus the count of bytes taken, if it would block. */
const BLOCKED = -4096;

/** @param {any} data @param {unknown} isLatin1 @returns {Uint8Array} */
function toBytes(data, isLatin1) {
  if (typeof data === 'string') return Buffer.from(data, isLatin1 ? 'latin1' : 'utf8');
  return data instanceof Uint8Array ? data : new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** One write, or with no pieces the end of the output. */
class Request {
  /** Bytes at the even indexes, as `writev` takes them. @type {any[] | undefined} */
  pieces;
  next = 0;
  /** The id of a descriptor that goes with the first byte. */
  passed = -1;
  context = contextForTask();

  /** @param {unknown[] | undefined} pieces @param {((errno: number) => void) | undefined} done */
  constructor(pieces, done) {
    this.pieces = pieces?.map((data, i) => (i % 2 === 0 ? toBytes(data, pieces[i + 1]) : false));
    this.done = done;
  }

  get unsent() {
    return /** @type {Uint8Array[]} */ (this.pieces?.slice(this.next).filter((piece) => piece) ?? []);
  }

  /** @param {number} count */
  skip(count) {
    /** @type {any[]} */
    const pieces = this.pieces ?? [];
    for (; this.next < pieces.length && count >= pieces[this.next].length; this.next += 2) {
      count -= pieces[this.next].length;
      pieces[this.next] = undefined;
    }
    if (count > 0 && this.next < pieces.length) pieces[this.next] = pieces[this.next].subarray(count);
  }
}

class WriteQueue {
  /** @type {InstanceType<typeof Queue<Request>>} */
  requests = new Queue();
  bytes = 0;

  /** @param {unknown[] | undefined} pieces @param {number} taken @param {Request['done']} done */
  add(pieces, taken, done) {
    const request = new Request(pieces, done);
    request.skip(taken);
    for (const piece of request.unsent) this.bytes += piece.length;
    this.requests.push(request);
    return request;
  }

  /** Goes on with the first request. EAGAIN means that it is not finished. @param {{ id: number, sent: number }} handle */
  advance(handle) {
    const request = this.requests.peek();
    if (request.pieces === undefined) return native.shutdown(handle.id);
    if (request.passed >= 0) {
      const errno = native.passDescriptor(handle.id, native.descriptor(request.passed));
      native.close(request.passed);
      request.passed = -1;
      if (errno < 0) return errno;
    }
    const result = native.writev(handle.id, request.pieces, request.next);
    if (result < 0 && result > BLOCKED) return result;
    const taken = result < 0 ? BLOCKED - result : result;
    request.skip(taken);
    this.bytes -= taken;
    handle.sent += taken;
    return result < 0 ? ERRNO.EAGAIN : 0;
  }

  /** Removes the first request. */
  shift() {
    const request = this.requests.shift();
    for (const piece of request.unsent) this.bytes -= piece.length;
    if (request.passed >= 0) native.close(request.passed);
    return request;
  }
}

module.exports = { WriteQueue, BLOCKED, toBytes };
