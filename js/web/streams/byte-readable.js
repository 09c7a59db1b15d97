// The state behind a byte stream and its controller: https://streams.spec.whatwg.org/#rbs-controller-class

const { Queue } = require('base/queue');
const { EMPTY, Readable } = require('web/streams/readable');

/** @typedef {import('web/streams/readable').ReadRequest} ReadRequest */
/** @typedef {new (buffer: ArrayBuffer, offset: number, length: number) => ArrayBufferView} ViewConstructor */
/** @typedef {ViewConstructor & { BYTES_PER_ELEMENT?: number }} ViewClass */

const { apply } = Reflect;
const { transferToFixedLength } = ArrayBuffer.prototype;
const typedArrayName = /** @type {() => string | undefined} */ (
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), Symbol.toStringTag)?.get
);

/** @type {Record<string, ViewClass>} */
const VIEW_CLASSES = {
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float16Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
  DataView,
};

/** The built-in class of a view, even of a subclass such as Buffer. @param {ArrayBufferView} view */
const classOf = (view) => VIEW_CLASSES[apply(typedArrayName, view, []) ?? 'DataView'];

/** Moves the memory to a new buffer, out of the reach of whoever holds this one. @param {ArrayBufferLike} buffer */
const detach = (buffer) => /** @type {ArrayBuffer} */ (apply(transferToFixedLength, buffer, []));

/** The part of a buffer that a read waits to have filled. */
class Target {
  filled = 0;
  /** Its reader was released: what is written to it goes to the queue. */
  orphaned = false;
  buffer;
  capacity;
  offset;
  length;
  View;
  elementSize;
  minimum;

  /** @param {ArrayBuffer} buffer @param {number} offset @param {number} length @param {ViewClass} View */
  constructor(buffer, offset, length, View, minimumElements = 1) {
    this.buffer = buffer;
    this.capacity = buffer.byteLength;
    this.offset = offset;
    this.length = length;
    this.View = View;
    this.elementSize = View.BYTES_PER_ELEMENT ?? 1;
    this.minimum = minimumElements * this.elementSize;
  }

  /** The last `count` bytes written, as a copy. @param {number} count */
  copyTail(count) {
    return new Uint8Array(new Uint8Array(this.buffer, this.offset + this.filled - count, count));
  }

  unfilledView() {
    return new Uint8Array(this.buffer, this.offset + this.filled, this.length - this.filled);
  }

  filledView() {
    return new this.View(this.buffer, this.offset, this.filled / this.elementSize);
  }
}

const partialElement = () => new TypeError('The stream ended in the middle of an element of the view');

class ByteReadable extends Readable {
  /** @type {Queue<Uint8Array>} */
  #chunks = new Queue();
  /** How much of the first chunk has been read. */
  #skipped = 0;
  #total = 0;
  /** @type {Queue<Target>} */
  #targets = new Queue();
  #autoAllocate;
  /** The first target's unfilled part, while the source holds it. @type {Uint8Array<ArrayBuffer> | undefined} */
  lent;

  /** @param {number} highWaterMark @param {number} [autoAllocateChunkSize] */
  constructor(highWaterMark, autoAllocateChunkSize) {
    super(highWaterMark);
    this.#autoAllocate = autoAllocateChunkSize;
  }

  get queued() {
    return this.#total;
  }

  /** Where the source may write for the oldest waiting read, if that has a buffer. */
  lend() {
    if (this.#targets.length > 0) this.lent ??= this.#targets.peek().unfilledView();
    return this.lent;
  }

  /** Takes back what was lent. @param {ArrayBufferLike} buffer where that memory is now */
  #reclaim(buffer) {
    this.#targets.peek().buffer = detach(buffer);
    this.lent = undefined;
  }

  /** @param {Uint8Array} chunk which nobody else may change from now on */
  enqueue(chunk) {
    if (!this.isOpen || chunk.length === 0) return;
    const targets = this.#targets;
    if (targets.length > 0) {
      if (this.lent !== undefined) this.#reclaim(targets.peek().buffer);
      if (targets.peek().orphaned) this.#queueOrphan();
    }
    if (this.lock?.bringsBuffers) {
      this.#push(chunk);
      this.#deliver(this.#fillTargets([]));
    } else {
      while (this.requests.length > 0 && this.#total > 0) this.requests.shift().chunk(this.take());
      if (this.requests.length === 0) {
        this.#push(chunk);
      } else {
        if (targets.length > 0) targets.shift();
        this.requests.shift().chunk(chunk);
      }
    }
    this.pullIfNeeded();
  }

  /** Closes as a built-in source does: reads that wait with a buffer end too, and nothing is thrown. */
  close() {
    if (!this.isOpen || this.requestClose() !== undefined) return;
    if (this.state === 'closed' && this.#targets.length > 0) this.respond(0);
  }

  /** @returns {TypeError | undefined} the error that the stream got, if it could not close */
  requestClose() {
    if (this.#total > 0) {
      this.closeRequested = true;
    } else if (this.#targets.length > 0 && this.#targets.peek().filled % this.#targets.peek().elementSize !== 0) {
      const error = partialElement();
      this.error(error);
      return error;
    } else {
      this.finish();
    }
    return undefined;
  }

  /** The source wrote to the first target. @param {number} written @param {ArrayBufferView} [view] if it moved */
  respond(written, view) {
    const target = this.#targets.peek();
    if (this.state === 'closed' && written > 0) throw new TypeError('A closed stream can respond only with 0 bytes');
    if (this.state !== 'closed' && written === 0) throw new TypeError('An open stream cannot respond with 0 bytes');
    if (view !== undefined && view.byteOffset !== target.offset + target.filled) {
      throw new RangeError('The view does not start where the request does');
    }
    if (view !== undefined && view.buffer.byteLength !== target.capacity) {
      throw new RangeError("The view's buffer is not as long as the request's");
    }
    if (target.filled + written > target.length) throw new RangeError('The response is longer than the request');
    this.#reclaim(view?.buffer ?? target.buffer);
    target.filled += written;
    if (this.state === 'closed') this.#endTargets();
    else this.#accept(target);
    this.pullIfNeeded();
  }

  #endTargets() {
    if (this.#targets.peek().orphaned) this.#targets.shift();
    if (!this.lock?.bringsBuffers) return;
    const ended = [];
    while (ended.length < this.requests.length) ended.push(this.#targets.shift());
    this.#deliver(ended);
  }

  /** @param {Target} target the first, which has just got more bytes */
  #accept(target) {
    if (target.orphaned) {
      this.#queueOrphan();
      this.#deliver(this.#fillTargets([]));
      while (!this.lock?.bringsBuffers && this.requests.length > 0 && this.#total > 0) {
        this.requests.shift().chunk(this.take());
      }
    } else if (target.filled >= target.minimum) {
      this.#targets.shift();
      const spare = target.filled % target.elementSize;
      if (spare > 0) this.#push(target.copyTail(spare));
      target.filled -= spare;
      this.#deliver(this.#fillTargets([target]));
    }
  }

  #queueOrphan() {
    const target = this.#targets.shift();
    if (target.filled > 0) this.#push(target.copyTail(target.filled));
  }

  /** @param {Uint8Array} chunk */
  #push(chunk) {
    this.#chunks.push(chunk);
    this.#total += chunk.length;
  }

  /** Removes up to `limit` bytes, all from the first chunk. @param {number} limit */
  #shift(limit) {
    const chunk = this.#chunks.peek();
    const start = this.#skipped;
    const count = Math.min(limit, chunk.length - start);
    this.#total -= count;
    this.#skipped = start + count === chunk.length ? 0 : start + count;
    if (this.#skipped === 0) this.#chunks.shift();
    return count === chunk.length ? chunk : new Uint8Array(chunk.buffer, chunk.byteOffset + start, count);
  }

  /** Moves queued bytes into a target, and says whether it has enough. @param {Target} target */
  #fill(target) {
    const reachable = Math.min(target.filled + this.#total, target.length);
    const aligned = reachable - (reachable % target.elementSize);
    const ready = aligned >= target.minimum;
    const end = ready ? aligned : reachable;
    const bytes = new Uint8Array(target.buffer, target.offset, target.length);
    while (target.filled < end) {
      const piece = this.#shift(end - target.filled);
      bytes.set(piece, target.filled);
      target.filled += piece.length;
    }
    return ready;
  }

  /** @param {Target[]} ready gets each target that the queue could satisfy */
  #fillTargets(ready) {
    while (this.#total > 0 && this.#targets.length > 0 && this.#fill(this.#targets.peek())) {
      ready.push(this.#targets.shift());
    }
    return ready;
  }

  /** Comes last, because settling a read can run a script. @param {Target[]} targets */
  #deliver(targets) {
    for (let index = 0; index < targets.length && this.requests.length > 0; index++) {
      const request = this.requests.shift();
      if (this.state === 'closed') request.close(targets[index].filledView());
      else request.chunk(targets[index].filledView());
    }
  }

  #drained() {
    if (this.#total === 0 && this.closeRequested) this.finish();
    else this.pullIfNeeded();
  }

  take() {
    if (this.#total === 0) return EMPTY;
    const chunk = this.#shift(this.#chunks.peek().length);
    this.#drained();
    return chunk;
  }

  /** @param {ReadRequest} request */
  wait(request) {
    if (this.#autoAllocate !== undefined) {
      try {
        this.#targets.push(new Target(new ArrayBuffer(this.#autoAllocate), 0, this.#autoAllocate, Uint8Array));
      } catch (error) {
        request.error(error);
        return;
      }
    }
    super.wait(request);
  }

  /** @param {ArrayBufferView} view @param {number} minimum in elements @param {ReadRequest} request */
  readInto(view, minimum, request) {
    this.disturbed = true;
    if (this.state === 'errored') return request.error(this.storedError);
    const { byteOffset, byteLength } = view;
    let target;
    try {
      target = new Target(detach(view.buffer), byteOffset, byteLength, classOf(view), minimum);
    } catch (error) {
      return request.error(error);
    }
    if (this.#targets.length > 0) {
      this.#targets.push(target);
      return this.requests.push(request);
    }
    if (this.state === 'closed') return request.close(target.filledView());
    if (this.#total > 0 && this.#fill(target)) {
      this.#drained();
      return request.chunk(target.filledView());
    }
    if (this.closeRequested) {
      this.error(partialElement());
      return request.error(this.storedError);
    }
    this.#targets.push(target);
    return super.wait(request);
  }

  discard() {
    this.#targets.drain();
    this.#chunks.drain();
    this.#total = this.#skipped = 0;
    this.lent = undefined;
  }

  released() {
    if (this.#targets.length === 0) return;
    const [first] = this.#targets.drain();
    first.orphaned = true;
    this.#targets.push(first);
  }
}

module.exports = { ByteReadable, classOf, detach };
