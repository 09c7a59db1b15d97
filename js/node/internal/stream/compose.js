// Duplex.from and stream.compose: one Duplex in front of other streams.

const { nextTick } = require('core/loop');
const { invalidType, invalidValue, abortError } = require('base/errors');
const { streamError } = require('node/internal/stream/base');
const { Duplex } = require('node/internal/stream/duplex');
const { finished } = require('node/internal/stream/finished');
const { readableFrom } = require('node/internal/stream/from');
const { runPipeline, invalidReturn } = require('node/internal/stream/pipeline');
const { Writable } = require('node/internal/stream/writable');
const status = require('node/internal/stream/status');

/** @typedef {import('node/internal/stream/base').Done} Done */
/** @typedef {InstanceType<typeof Duplex>} DuplexStream */

/**
 * Writes go to `sink` and reads come from `source`; either may be missing.
 * @param {any} sink @param {any} source
 * @param {Promise<unknown>} [completion] must also be fulfilled before the Duplex finishes
 */
function facade(sink, source, completion) {
  /** @type {Done | undefined} */
  let held;
  const release = () => {
    const done = held;
    held = undefined;
    done?.();
  };
  let wanted = false;
  const pull = () => {
    wanted = true;
    for (let chunk; wanted && (chunk = source.read()) !== null;) wanted = duplex.push(chunk);
  };
  const duplex = new Duplex({
    writable: Boolean(sink),
    readable: Boolean(source),
    writableObjectMode: sink?.writableObjectMode,
    readableObjectMode: source?.readableObjectMode,
    /** @param {unknown} chunk @param {string} encoding @param {Done} done */
    write(chunk, encoding, done) {
      if (sink.write(chunk, encoding)) done();
      else held = done;
    },
    /** @param {Done} done */
    final(done) {
      held = completion
        ? () =>
            completion.then(
              () => nextTick(done),
              () => {},
            )
        : done;
      sink.end();
    },
    read: pull,
    /** @param {unknown} error @param {Done} done */
    destroy(error, done) {
      for (const inner of [sink, source]) status.abandon(inner, error);
      done(error);
    },
  });
  /** @param {any} error */
  const fail = (error) => error && duplex.destroy(error.code === 'ERR_STREAM_PREMATURE_CLOSE' ? abortError() : error);
  completion?.catch(fail);
  if (sink) finished(sink.on('drain', release).on('finish', release), { readable: false }, fail);
  if (source) {
    source.on('readable', () => wanted && pull());
    finished(
      source.on('end', () => duplex.push(null)),
      { writable: false },
      fail,
    );
  }
  return duplex;
}

/** Calls `body` with what is written, as an async iterable. @param {Function} body @param {string} name */
function duplexFromFunction(body, name) {
  const controller = new (require('web/abort').AbortController)();
  /** The next write, or with no chunk the end. @type {PromiseWithResolvers<{ chunk?: unknown, done: Done }>} */
  let slot = Promise.withResolvers();
  async function* written() {
    for (;;) {
      const next = await slot.promise;
      slot = Promise.withResolvers();
      if (controller.signal.aborted && !sink.writableFinished) throw abortError(controller.signal);
      nextTick(next.done);
      if (!('chunk' in next)) return;
      yield next.chunk;
    }
  }
  const sink = new Writable({
    objectMode: true,
    highWaterMark: 1,
    write: (/** @type {unknown} */ chunk, /** @type {string} */ _, /** @type {Done} */ done) =>
      slot.resolve({ chunk, done }),
    final: (/** @type {Done} */ done) => slot.resolve({ done }),
    /** @param {unknown} error @param {Done} done */
    destroy(error, done) {
      if (!sink.writableFinished) controller.abort();
      slot.resolve({ done() {} });
      done(error);
    },
  });
  const result = body(written(), { signal: controller.signal });
  if (status.isNodeStream(result) && status.hasWriteSide(result)) return result;
  if (status.isIterable(result)) return facade(sink, readableFrom(result));
  if (typeof result?.then !== 'function') throw invalidReturn('Iterable, AsyncIterable or AsyncFunction', name);
  return facade(
    sink,
    null,
    Promise.resolve(result).then((value) => {
      if (value != null) throw invalidReturn('nully', name);
    }),
  );
}

/** @param {any} body @param {string} name @returns {DuplexStream} */
function duplexFrom(body, name) {
  const web = () => require('node/internal/stream/web');
  if (status.isNodeStream(body)) {
    const [reads, writes] = [status.hasReadSide(body), status.hasWriteSide(body)];
    return reads && writes ? body : facade(writes && body, reads && body);
  }
  if (status.isWebReadable(body)) return facade(null, web().readableFromWeb(body));
  if (status.isWebWritable(body)) return facade(web().writableFromWeb(body), null);
  if (typeof body === 'function') return duplexFromFunction(body, name);
  if (body?.[Symbol.toStringTag] === 'Blob')
    return duplexFrom(body.arrayBuffer().then(require('node/buffer').Buffer.from), name);
  if (status.isIterable(body)) return facade(null, readableFrom(body));
  if (typeof body?.writable === 'object' || typeof body?.readable === 'object') {
    /** @param {unknown} side */
    const asStream = (side) => (!side || status.isNodeStream(side) ? side : duplexFrom(side, name));
    return facade(asStream(body.writable), asStream(body.readable));
  }
  if (typeof body?.then === 'function') {
    const duplex = new Duplex({ objectMode: true, writable: false, read() {} });
    Promise.resolve(body).then(
      (value) => {
        if (value != null) duplex.push(value);
        duplex.push(null);
      },
      (error) => duplex.destroy(error),
    );
    return duplex;
  }
  throw invalidType(name, 'a stream, iterable, function, Blob, promise or { readable, writable } pair', body);
}

/** @param {any[]} stages @returns {DuplexStream} */
function compose(...stages) {
  if (stages.length === 0) throw streamError('ERR_MISSING_ARGS', 'streams');
  if (stages.length === 1) return duplexFrom(stages[0], 'streams[0]');
  const streams = stages.map((stage, index) => {
    const name = `streams[${index}]`;
    const stream = status.isNodeStream(stage) ? stage : duplexFrom(stage, name);
    if (index < stages.length - 1 && !status.isReadable(stream)) throw invalidValue(name, stage, 'must be readable');
    if (index > 0 && !status.isWritable(stream)) throw invalidValue(name, stage, 'must be writable');
    return stream;
  });
  const [head, tail] = [streams[0], streams.at(-1)];
  const [writes, reads] = [status.isWritable(head), status.isReadable(tail)];
  const completion = new Promise((resolve, reject) => {
    runPipeline(streams, (error) => (error ? reject(error) : resolve(undefined)));
  });
  const duplex = facade(writes && head, reads && tail, completion);
  if (!writes && !reads)
    completion.then(
      () => duplex.destroy(),
      () => {},
    );
  return duplex;
}

module.exports = { duplexFrom, compose };
