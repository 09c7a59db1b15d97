// Between bodies and ReadableStreams. Only programs that use a stream load this.

const anyContext = require('base/any-context');
const { concatBytes } = require('web/blob/content');
const { encodeUtf8, TextDecoder } = require('web/encoding');
const streams = require('web/streams/internal');

/** @typedef {import('web/fetch/body').Body} Body */
/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */
/** @typedef {import('web/fetch/body').BodySource} BodySource */
/** @typedef {import('web/fetch/body').ReadableStream} ReadableStream */

const PIECE_SIZE = 64 * 1024;
const ignore = () => {};

/** A feed that never has to wait also has `next`. @typedef {BodyFeed & { next?: () => Uint8Array | null }} Feed */

/** Gives copies, a piece at a time. @param {readonly Uint8Array[]} chunks @returns {Feed} */
function feedOfChunks(chunks) {
  let index = 0;
  let offset = 0;
  function next() {
    for (; index < chunks.length; index++, offset = 0) {
      if (offset < chunks[index].length) return concatBytes([chunks[index].subarray(offset, (offset += PIECE_SIZE))]);
    }
    return null;
  }
  return { next, read: () => Promise.try(next), cancel: ignore };
}

/** Its chunks still belong to the stream's source. @param {ReadableStream} stream @returns {BodyFeed} */
function feedOfStream(stream) {
  const reader = streams.acquireReader(stream);
  reader.stream.disturbed = true;
  return {
    reader,
    read: () =>
      new Promise((resolve, reject) => {
        reader.request({
          chunk(chunk) {
            if (anyContext.isUint8Array(chunk)) resolve(chunk);
            else reject(new TypeError('The stream of a body gave a chunk that is not a Uint8Array'));
          },
          close: () => resolve(null),
          error: reject,
        });
      }),
    cancel: (reason) => reader.cancel(reason).catch(ignore),
    readAs(convert) {
      reader.release();
      return streams.readAllBytes(stream, convert);
    },
  };
}

/** As in Node, a body can be an async iterable of bytes or strings. @param {any} iterable @returns {BodyFeed} */
function feedOfIterable(iterable) {
  const iterator = iterable[Symbol.asyncIterator]();
  return {
    async read() {
      const { done, value } = await iterator.next();
      if (done) return null;
      if (typeof value === 'string') return encodeUtf8(value);
      return concatBytes([require('base/idl').toBytes(value, 'A chunk of the body')]);
    },
    cancel: () => Promise.try(() => iterator.return?.()).catch(ignore),
  };
}

/** A feed whose chunks can be given away. @param {BodySource} source @param {boolean} borrowed @returns {BodyFeed} */
function toOwnedFeed(source, borrowed) {
  if (typeof source === 'string') return feedOfChunks([encodeUtf8(source)]);
  if (ArrayBuffer.isView(source)) return feedOfChunks([source]);
  if (!borrowed) return source;
  return {
    read: () => source.read().then((chunk) => chunk && concatBytes([chunk])),
    cancel: (why) => source.cancel(why),
  };
}

/** @param {import('web/streams/byte-readable').ByteReadable} controller @param {Feed} feed */
function pullChunk(controller, feed) {
  /** @param {Uint8Array | null} chunk @returns {unknown} */
  function deliver(chunk) {
    if (chunk === null) return controller.close();
    return chunk.length === 0 ? pullChunk(controller, feed) : controller.enqueue(chunk);
  }
  return feed.next ? deliver(feed.next()) : feed.read().then(deliver);
}

/** @param {BodyFeed} feed whose chunks can be given away */
const streamOfFeed = (feed) =>
  streams.createByteStream({
    pull: (controller) => pullChunk(controller, feed),
    cancel: (reason) => feed.cancel(reason),
  });

/** @param {BodySource} source @param {Body['signal']} [signal] */
function textStreamOf(source, signal = null) {
  const feed = toOwnedFeed(source, false);
  const decoder = new TextDecoder();
  const stream = streams.createStream({
    async pull(controller) {
      for (;;) {
        const chunk = await feed.read();
        const text = decoder.decode(chunk ?? undefined, { stream: chunk !== null });
        if (text !== '') controller.enqueue(text);
        if (chunk === null) controller.close();
        if (chunk === null || text !== '') return;
      }
    },
    cancel: (reason) => feed.cancel(reason),
  });
  if (signal !== null) followAbort(stream, signal);
  return stream;
}

/**
 * The body that each stream was made for. While nobody has read from such a stream, whoever consumes it can have
 * the body's source instead, so `new Response(other.body, other)` costs no streaming and keeps its length.
 * @type {WeakMap<ReadableStream, Body>}
 */
const origins = new WeakMap();

/** @param {Body} body */
function streamOf(body) {
  if (body.stream !== null) return body.stream;
  /** @type {BodyFeed | undefined} */
  let feed;
  function open() {
    feed ??= toOwnedFeed(body.source ?? '', body.borrowed);
    body.source = null;
    return feed;
  }
  const stream = streams.createByteStream({
    pull: (controller) => pullChunk(controller, open()),
    cancel: (reason) => open().cancel(reason),
  });
  body.stream = stream;
  origins.set(stream, body);
  if (body.used) retire(stream);
  else if (body.signal !== null) followAbort(stream, body.signal, open);
  return stream;
}

/** @param {ReadableStream} stream @param {import('web/abort').AbortSignal} signal @param {() => BodyFeed} [open] */
function followAbort(stream, signal, open) {
  function abort() {
    streams.errorStream(stream, signal.reason);
    open?.().cancel(signal.reason);
  }
  if (signal.aborted) return abort();
  const stop = require('web/fetch/abortable-feed').onAbortWeakly(signal, abort);
  streams.whenClosed(stream).then(stop, stop);
}

/** Leaves a stream whose source has gone elsewhere locked, disturbed and closed. @param {ReadableStream} stream */
function retire(stream) {
  streams.acquireReader(stream).cancel(undefined).catch(ignore);
}

/** Takes the content of a usable body that has a stream. @param {Body} body @param {ReadableStream} stream */
function takeStream(body, stream) {
  const origin = origins.get(stream);
  const source = origin?.source ?? null;
  if (origin === undefined || source === null) {
    body.borrowed = true;
    return feedOfStream(stream);
  }
  origin.source = null;
  body.borrowed = origin.borrowed;
  retire(stream);
  return source;
}

/** Gives `body` one branch of its stream, and returns the other. @param {Body} body */
function teeBody(body) {
  const [first, second] = streams.teeCloning(streamOf(body));
  // A branch may hold chunks long after the source has ended.
  if (body.signal !== null) for (const branch of [first, second]) followAbort(branch, body.signal);
  body.stream = first;
  return second;
}

module.exports = {
  isDisturbed: streams.isDisturbed,
  isLocked: streams.isLocked,
  feedOfChunks,
  feedOfStream,
  feedOfIterable,
  streamOfFeed,
  textStreamOf,
  streamOf,
  takeStream,
  teeBody,
};
