// Adapters between Node's streams and web streams.

const { nextTick } = require('core/loop');
const { invalidType, invalidValue, abortError, checkType } = require('base/errors');
const { streamError } = require('node/internal/stream/base');
const { Duplex } = require('node/internal/stream/duplex');
const { finished } = require('node/internal/stream/finished');
const { Readable } = require('node/internal/stream/readable');
const { Writable } = require('node/internal/stream/writable');
const status = require('node/internal/stream/status');

/** @typedef {import('node/internal/stream/base').Done} Done */
/** @typedef {import('node/internal/stream/base').Options} Options */
/** @typedef {InstanceType<typeof Duplex>} DuplexStream */
/**
 * One side of a Node stream that stands for a web stream.
 * @typedef {{ hooks: Options, closed: Promise<unknown>, stop(error: unknown): unknown }} Side
 */

const internal = () => require('web/streams/internal');

/** Calls back outside the promise job, so that a throw is not a rejection. @param {unknown} work @param {Done} done */
const settle = (work, done) =>
  Promise.resolve(work).then(
    () => nextTick(done),
    (error) => nextTick(done, error ?? abortError()),
  );

/** @param {any} stream @param {string} name @returns {Side} */
function readSide(stream, name) {
  if (!status.isWebReadable(stream)) throw invalidType(name, 'an instance of ReadableStream', stream);
  const reader = internal().acquireReader(stream);
  return {
    closed: internal().whenClosed(stream),
    stop: (error) => internal().stateOf(stream) === 'readable' && reader.cancel(error ?? undefined),
    hooks: {
      /** @this {DuplexStream} */
      read() {
        reader.read().then(
          ({ done, value }) => this.push(done ? null : value),
          (error) => this.destroy(error),
        );
      },
    },
  };
}

/** @param {any} stream @param {string} name @returns {Side} */
function writeSide(stream, name) {
  if (!status.isWebWritable(stream)) throw invalidType(name, 'an instance of WritableStream', stream);
  const writer = internal().acquireWriter(stream);
  let closing = false;
  return {
    closed: internal()
      .whenClosed(stream)
      .then(() => closing || Promise.reject(streamError('ERR_STREAM_PREMATURE_CLOSE'))),
    stop(error) {
      if (internal().stateOf(stream) !== 'writable' || closing) return undefined;
      closing = true;
      return error == null ? writer.close() : writer.abort(error);
    },
    hooks: {
      /** @param {unknown} chunk @param {string} _encoding @param {Done} done */
      write: (chunk, _encoding, done) => settle(writer.write(chunk), done),
      /** @param {Done} done */
      final(done) {
        closing = true;
        settle(writer.close(), done);
      },
    },
  };
}

/**
 * @template {{ destroy(error: unknown): unknown }} T
 * @param {new (options: Options) => T} Class @param {Options} options @param {Side[]} sides
 */
function fromSides(Class, options, sides) {
  /** @param {unknown} error @param {Done} done */
  const destroy = (error, done) => settle(Promise.allSettled(sides.map((side) => side.stop(error))), () => done(error));
  const stream = new Class(Object.assign({ ...options, destroy }, ...sides.map((side) => side.hooks)));
  for (const { closed } of sides) closed.catch((error) => stream.destroy(error ?? abortError()));
  return stream;
}

/** @param {Options} options */
function checked(options) {
  checkType(options, 'object', 'options');
  return options;
}

/** @param {unknown} stream @param {Options} [options] */
const readableFromWeb = (stream, options = {}) =>
  fromSides(Readable, checked(options), [readSide(stream, 'readableStream')]);

/** @param {unknown} stream @param {Options} [options] */
const writableFromWeb = (stream, options = {}) =>
  fromSides(Writable, checked(options), [writeSide(stream, 'writableStream')]);

/** @param {any} pair @param {Options} [options] */
function duplexFromWeb(pair, options = {}) {
  checkType(pair, 'object', 'pair');
  const settings = { allowHalfOpen: false, ...checked(options) };
  return fromSides(Duplex, settings, [
    readSide(pair.readable, 'pair.readable'),
    writeSide(pair.writable, 'pair.writable'),
  ]);
}

/** @param {any} error */
const earlyCloseAsAbort = (error) =>
  error?.code === 'ERR_STREAM_PREMATURE_CLOSE' ? abortError({ reason: error }) : error;

/** @param {any} stream @param {Options} [options] */
function readableToWeb(stream, options = {}) {
  if (!stream?._readableState) throw invalidType('streamReadable', 'an stream.Readable', stream);
  const { type, strategy } = checked(options);
  if (type !== undefined && type !== 'bytes') throw invalidValue('options.type', type, "must be 'bytes' or undefined");
  const { readableObjectMode: objects, readableHighWaterMark: highWaterMark } = stream;
  const size = objects || type === 'bytes' ? undefined : (/** @type {string | Uint8Array} */ chunk) => chunk.length;
  let open = true;
  return new (require('web/streams').ReadableStream)(
    {
      type,
      /** @param {any} controller */
      start(controller) {
        finished(stream, { writable: false }, (error) => {
          if (!open) return;
          open = false;
          if (error) return controller.error(earlyCloseAsAbort(error));
          controller.close();
          controller.byobRequest?.respond(0);
        });
        stream.pause().on('data', (/** @type {unknown} */ chunk) => {
          if (!open) return;
          // A copy, because a Buffer may share its memory with others and the reader may transfer it.
          controller.enqueue(!objects && chunk instanceof Uint8Array ? new Uint8Array(chunk) : chunk);
          if (controller.desiredSize <= 0) stream.pause();
        });
      },
      pull: () => void stream.resume(),
      /** @param {unknown} reason */
      cancel(reason) {
        open = false;
        status.abandon(stream, reason);
      },
    },
    strategy ?? { highWaterMark, size },
  );
}

/** @param {any} stream */
function writableToWeb(stream) {
  if (!status.hasWriteSide(stream) && !stream?._writableState)
    throw invalidType('streamWritable', 'an stream.Writable', stream);
  /** The write or close that is waiting. @type {PromiseWithResolvers<void> | undefined} */
  let waiting;
  const wait = () => (waiting = Promise.withResolvers()).promise;
  let closing = false;
  const { writableObjectMode: objects, writableHighWaterMark: highWaterMark } = stream;
  return new (require('web/streams').WritableStream)(
    {
      /** @param {any} controller */
      start(controller) {
        finished(
          stream.on('drain', () => waiting?.resolve()),
          { readable: false },
          (error) => {
            if (closing && !error) return waiting?.resolve();
            const reason = earlyCloseAsAbort(error) ?? abortError();
            waiting?.reject(reason);
            controller.error(reason);
          },
        );
      },
      /** @param {unknown} chunk */
      write: (chunk) =>
        stream.write(!objects && chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : chunk) ? undefined : wait(),
      close() {
        closing = true;
        stream.end();
        return stream.writableFinished ? undefined : wait();
      },
      abort: (/** @type {unknown} */ reason) => status.abandon(stream, reason),
    },
    {
      highWaterMark,
      size: objects ? undefined : (/** @type {any} */ chunk) => chunk?.byteLength ?? chunk?.length ?? 1,
    },
  );
}

/** @param {any} stream @param {Options} [options] */
const duplexToWeb = (stream, options = {}) => ({
  writable: writableToWeb(stream),
  readable: readableToWeb(stream, { type: checked(options).readableType ?? options.type }),
});

module.exports = { readableFromWeb, writableFromWeb, duplexFromWeb, readableToWeb, writableToWeb, duplexToWeb };
