// stream.pipeline: joins streams, iterables and functions, and destroys them all when one fails.

const { nextTick } = require('core/loop');
const { nodeError, invalidType, abortError, checkType, checkSignal } = require('base/errors');
const { Subscriptions } = require('node/internal/event-helpers');
const { streamError } = require('node/internal/stream/base');
const { finished } = require('node/internal/stream/finished');
const { isStandardOutput } = require('node/internal/stream/pipe');
const status = require('node/internal/stream/status');

/** @typedef {(error?: any, value?: unknown) => void} Callback */

/** @param {string} expected @param {string} name */
const invalidReturn = (expected, name) =>
  nodeError(TypeError, 'ERR_INVALID_RETURN_VALUE', `Expected ${expected} to be returned from the "${name}" function`);

/** @param {any} source @returns {AsyncIterable<unknown>} */
function toIterable(source) {
  if (status.isIterable(source)) return source;
  if (status.hasReadSide(source)) return require('node/internal/stream/iterator').iterate(source, true);
  throw invalidType('val', 'an instance of Readable, Iterable, or AsyncIterable', source);
}

/**
 * Writes all of `source`, minding backpressure.
 * @param {AsyncIterable<unknown>} source
 * @param {any} sink
 * @param {boolean} end
 */
async function pump(source, sink, end) {
  /** @type {{ error: unknown } | undefined} */
  let outcome;
  /** @type {((value?: unknown) => void) | undefined} */
  let wake;
  const drained = () => wake?.();
  const stopWatching = finished(sink, { readable: false }, (error) => {
    outcome = { error };
    wake?.();
  });
  const wait = async () => {
    if (!outcome) await new Promise((resolve) => (wake = resolve));
    if (outcome?.error) throw outcome.error;
  };
  sink.on('drain', drained);
  try {
    if (sink.writableNeedDrain) await wait();
    for await (const chunk of source) if (!sink.write(chunk)) await wait();
    if (!end) return;
    sink.end();
    await wait();
  } finally {
    stopWatching();
    sink.removeListener('drain', drained);
  }
}

class Pipeline {
  #callback;
  /** Parts still at work. It starts at one, for the joining itself. */
  #running = 1;
  /** @type {any} */
  #error;
  /** @type {unknown} */
  #value;
  /** Streams that a failure must destroy. @type {Set<unknown>} */
  #open = new Set();
  /** Removes listeners from the last stream, which its owner may go on reading. @type {(() => void)[]} */
  #handBack = [];
  #watching = new Subscriptions();
  /** @type {InstanceType<typeof import('web/abort').AbortController> | undefined} */
  #controller;

  /** @param {Callback} callback */
  constructor(callback) {
    this.#callback = callback;
  }

  /** @param {any[]} stages @param {any} signal @param {boolean} endLast */
  join(stages, signal, endLast) {
    if (signal?.aborted) nextTick(() => this.#fail(abortError(signal)));
    else if (signal) this.#watching.watch(signal, () => this.#fail(abortError(signal)));
    let source;
    for (const [index, given] of stages.entries()) {
      const [first, last] = [index === 0, index === stages.length - 1];
      if (typeof given === 'function') {
        source = this.#call(given, source, first, last);
        continue;
      }
      const stage = adopt(given, first, last);
      const end = !last || endLast;
      if (status.isNodeStream(stage)) {
        if (!first && (stage.closed || stage.destroyed)) throw streamError('ERR_STREAM_UNABLE_TO_PIPE');
        this.#guard(stage, first, last, end);
      }
      if (!first) this.#connect(source, stage, end && !isStandardOutput(stage));
      source = stage;
    }
    this.#settle();
    return status.isNodeStream(stages.at(-1)) || typeof stages.at(-1) === 'function' ? source : stages.at(-1);
  }

  /** @param {any} stream @param {boolean} first @param {boolean} last @param {boolean} end */
  #guard(stream, first, last, end) {
    /** @param {any} error */
    const onError = (error) => {
      if (error && error.name !== 'AbortError' && error.code !== 'ERR_STREAM_PREMATURE_CLOSE') this.#fail(error);
    };
    stream.on('error', onError);
    /** @type {(() => void)[]} */
    const removers = [() => stream.removeListener('error', onError)];
    if (end && !isStandardOutput(stream)) {
      this.#open.add(stream);
      removers.push(
        finished(stream, { readable: !last, writable: !first }, (error) => error || this.#open.delete(stream)),
      );
    }
    if (last && (status.isReadable(stream) || isStandardOutput(stream))) this.#handBack.push(...removers);
  }

  /** @param {Function} stage @param {unknown} source @param {boolean} first @param {boolean} last @returns {any} */
  #call(stage, source, first, last) {
    const options = { signal: (this.#controller ??= new (require('web/abort').AbortController)()).signal };
    const result = first ? stage(options) : stage(toIterable(source), options);
    if (!last) {
      if (status.isIterable(result)) return result;
      throw first
        ? invalidReturn('Iterable, AsyncIterable or Stream', 'source')
        : invalidReturn('AsyncIterable', 'transform');
    }
    const output = new (require('node/internal/stream/duplex').PassThrough)({ objectMode: true });
    if (typeof result?.then === 'function') {
      this.#await(
        result.then((/** @type {unknown} */ value) => {
          this.#value = value;
          output.end(value);
        }),
      );
    } else if (status.isIterable(result)) {
      this.#await(pump(result, output, true));
    } else {
      throw invalidReturn('AsyncIterable or Promise', 'destination');
    }
    this.#guard(output, false, true, true);
    return output;
  }

  /** @param {any} source @param {any} sink @param {boolean} end */
  #connect(source, sink, end) {
    if (!status.hasReadSide(source)) return this.#await(pump(toIterable(source), sink, end));
    source.pipe(sink, { end: false });
    let sourceEnded = false;
    const onEnd = () => {
      sourceEnded = true;
      if (end) sink.end();
    };
    if (source.readableEnded) nextTick(onEnd);
    else source.once('end', onEnd);
    this.#running += 2;
    finished(source, { readable: true, writable: false }, (error) => {
      // A source that closed early, but has nothing more to add, will still emit what it holds.
      const input = source._readableState;
      const draining =
        error?.code === 'ERR_STREAM_PREMATURE_CLOSE' && input?.ended && !input.errored && !source.destroyed;
      if (draining)
        source.once('end', () => this.#settle()).once('error', (/** @type {unknown} */ e) => this.#settle(e));
      else this.#settle(error);
      if (!end) settleSink();
    });
    let sinkSettled = false;
    /** @param {unknown} [error] */
    const settleSink = (error) => {
      if (sinkSettled) return;
      sinkSettled = true;
      this.#settle(error);
    };
    const stopWatching = finished(sink, { readable: false, writable: true }, settleSink);
    if (!end || status.isReadable(sink)) this.#handBack.push(stopWatching);
    const onClose = () => sourceEnded || this.#fail(streamError('ERR_STREAM_PREMATURE_CLOSE'));
    sink.on('close', onClose);
    this.#handBack.push(() => sink.removeListener('close', onClose));
  }

  /** @param {PromiseLike<unknown>} work */
  #await(work) {
    this.#running++;
    work.then(
      () => this.#settle(),
      (error) => this.#settle(error || abortError()),
    );
  }

  /** @param {any} error */
  #fail(error) {
    // An early close is usually the echo of a real error, which replaces it.
    const known = this.#error;
    if (!known || known.code === 'ERR_STREAM_PREMATURE_CLOSE') this.#error = error;
    this.#shutDown();
  }

  #shutDown() {
    const open = [...this.#open];
    this.#open.clear();
    for (const stream of open) status.abandon(stream, this.#error);
    this.#watching.cancel();
    this.#controller?.abort();
  }

  /** @param {unknown} [error] */
  #settle(error) {
    if (error) this.#fail(error);
    if (--this.#running > 0) return;
    if (!this.#error) {
      this.#open.clear();
      for (const remove of this.#handBack) remove();
    }
    this.#shutDown();
    nextTick(this.#callback, this.#error, this.#value);
  }
}

/**
 * Turns a stage into a Node stream, unless it can serve as it is.
 * @param {any} stage
 * @param {boolean} first
 * @param {boolean} last
 */
function adopt(stage, first, last) {
  if (status.isNodeStream(stage) || (first && status.isIterable(stage))) return stage;
  const web = require('node/internal/stream/web');
  if (status.isWebWritable(stage) && last) return web.writableFromWeb(stage, { objectMode: true });
  if (!status.isWebPair(stage)) return require('node/internal/stream/compose').duplexFrom(stage, 'stream');
  if (first) return stage.readable;
  return last
    ? web.writableFromWeb(stage.writable, { objectMode: true })
    : web.duplexFromWeb(stage, { objectMode: true });
}

/**
 * @param {any[]} stages
 * @param {Callback} callback
 * @param {{ signal?: unknown, end?: boolean }} [options]
 * @returns {any}
 */
function runPipeline(stages, callback, { signal, end } = {}) {
  const list = stages.length === 1 && Array.isArray(stages[0]) ? stages[0] : stages;
  if (list.length < 2) throw streamError('ERR_MISSING_ARGS', 'streams');
  checkSignal(signal, 'options.signal');
  return new Pipeline(callback).join(list, signal, end !== false);
}

/** @param {any[]} args */
function pipeline(...args) {
  const callback = args.pop();
  checkType(callback, 'function', 'streams[stream.length - 1]');
  return runPipeline(args, callback);
}

module.exports = { pipeline, runPipeline, invalidReturn };
