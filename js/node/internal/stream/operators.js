// Readable's iterator helpers. Each takes the stream as its first argument.

const { nodeError, outOfRange, abortError, checkType, checkInteger, checkSignal } = require('base/errors');
const { Queue } = require('base/queue');
const { addAbortSignal } = require('node/internal/stream/finished');
const { readableFrom } = require('node/internal/stream/from');

/** @typedef {InstanceType<typeof import('node/internal/stream/readable').Readable>} Readable */
/** @typedef {{ signal?: any, concurrency?: number, highWaterMark?: number } | undefined} Options */
/** @typedef {(chunk: any, options: { signal: unknown }) => any} Visitor */

/** What a visitor returns to leave a chunk out. */
const SKIP = Symbol('skip');

/** @param {Options} options */
function signalOf(options) {
  if (options != null) checkType(options, 'object', 'options');
  checkSignal(options?.signal ?? undefined, 'options.signal');
  return options?.signal ?? undefined;
}

/** @param {Readable} stream @param {any} signal */
async function* untilAborted(stream, signal) {
  for await (const chunk of addAbortSignal(signal, stream)) {
    if (signal.aborted) throw abortError(signal);
    yield chunk;
  }
}

/** @param {Readable} stream @param {unknown} signal */
const chunksOf = (stream, signal) => (signal ? untilAborted(stream, signal) : stream);

/**
 * The results of `visit`, in order, with up to `concurrency` calls under way.
 * @type {(s: Readable, v: Visitor, o: Options) => AsyncGenerator<any>}
 */
function mapped(stream, visit, options) {
  const outer = signalOf(options);
  const concurrency = Math.floor(options?.concurrency ?? 1);
  checkInteger(concurrency, 'options.concurrency', 1);
  const readAhead = Math.floor(options?.highWaterMark ?? concurrency - 1);
  checkInteger(readAhead, 'options.highWaterMark', 0);
  const context = { signal: require('web/abort').AbortSignal.any(outer ? [outer] : []) };

  async function* oneByOne() {
    for await (const chunk of chunksOf(stream, outer)) {
      const result = await visit(chunk, context);
      if (outer?.aborted) throw abortError(outer);
      if (result !== SKIP) yield result;
    }
  }

  async function* overlapped() {
    /** @type {InstanceType<typeof Queue<Promise<unknown>>>} */
    const results = new Queue();
    const progress = { running: 0, fed: false, stopped: false, change: Promise.withResolvers() };
    const changed = () => {
      progress.change.resolve(undefined);
      progress.change = Promise.withResolvers();
    };
    /** @param {boolean} failed */
    const settled = (failed) => {
      progress.running--;
      progress.stopped ||= failed;
      changed();
    };
    /** @param {Promise<unknown>} result */
    const add = (result) => {
      progress.running++;
      result.then(
        () => settled(false),
        () => settled(true),
      );
      results.push(result);
      changed();
    };
    const isFull = () => progress.running >= concurrency || results.length >= concurrency + readAhead;
    const feed = async () => {
      for await (const chunk of chunksOf(stream, outer)) {
        add(Promise.try(visit, chunk, context));
        while (!progress.stopped && isFull()) await progress.change.promise;
        if (progress.stopped) return;
      }
    };
    feed()
      .catch((error) => add(Promise.reject(error)))
      .then(() => {
        progress.fed = true;
        changed();
      });
    try {
      while (results.length > 0 || !progress.fed) {
        const result = results.length > 0 ? await results.peek() : await progress.change.promise.then(() => results);
        if (result === results) continue;
        if (outer?.aborted) throw abortError(outer);
        if (result !== SKIP) yield result;
        results.shift();
        changed();
      }
    } finally {
      progress.stopped = true;
      changed();
    }
  }
  return concurrency + readAhead === 1 ? oneByOne() : overlapped();
}

/** @param {Visitor} visit */
function checked(visit) {
  checkType(visit, 'function', 'fn');
  return visit;
}

/** @param {Visitor} test @returns {Visitor} */
const keepIf = (test) => async (chunk, context) => ((await test(chunk, context)) ? chunk : SKIP);

/** @param {unknown} value */
function toCount(value) {
  const count = Number(value) || 0;
  if (count < 0) throw outOfRange('number', '>= 0', count);
  return count;
}

/** @typedef {(stream: Readable, visit: Visitor, options: Options) => Readable} Operator */

/** @type {Operator} */
const map = (stream, visit, options) => readableFrom(mapped(stream, checked(visit), options));

/** @type {Operator} */
const filter = (stream, test, options) => map(stream, keepIf(checked(test)), options);

/** @type {Operator} */
function flatMap(stream, visit, options) {
  const groups = mapped(stream, checked(visit), options);
  return readableFrom(
    (async function* flatten() {
      for await (const group of groups) yield* group;
    })(),
  );
}

/** @param {Readable} stream @param {unknown} number @param {Options} options */
function drop(stream, number, options) {
  const signal = signalOf(options);
  let left = toCount(number);
  return readableFrom(
    (async function* rest() {
      for await (const chunk of chunksOf(stream, signal)) if (left-- <= 0) yield chunk;
    })(),
  );
}

/** @param {Readable} stream @param {unknown} number @param {Options} options */
function take(stream, number, options) {
  const signal = signalOf(options);
  let left = toCount(number);
  return readableFrom(
    (async function* first() {
      for await (const chunk of chunksOf(stream, signal)) {
        if (left-- > 0) yield chunk;
        if (left <= 0) return;
      }
    })(),
  );
}

/** @param {Readable} stream @param {Visitor} test @param {Options} options */
async function firstMatch(stream, test, options) {
  const matches = mapped(stream, keepIf(checked(test)), options);
  const step = await matches.next();
  await matches.return(undefined);
  return step;
}

/** @param {Readable} stream @param {Visitor} test @param {Options} options */
const find = async (stream, test, options) => (await firstMatch(stream, test, options)).value;

/** @param {Readable} stream @param {Visitor} test @param {Options} options */
const some = async (stream, test, options) => !(await firstMatch(stream, test, options)).done;

/** @param {Readable} stream @param {Visitor} test @param {Options} options */
async function every(stream, test, options) {
  checked(test);
  return !(await some(stream, async (chunk, context) => !(await test(chunk, context)), options));
}

/** @param {Readable} stream @param {Visitor} visit @param {Options} options */
async function forEach(stream, visit, options) {
  checked(visit);
  await some(stream, async (chunk, context) => void (await visit(chunk, context)), options);
}

/** @param {Readable} stream @param {Function} reducer @param {[initial?: unknown, options?: Options]} rest */
async function reduce(stream, reducer, ...rest) {
  checkType(reducer, 'function', 'reducer');
  const signal = signalOf(rest[1]);
  const context = { signal: require('web/abort').AbortSignal.any(signal ? [signal] : []) };
  let total = rest.length > 0 ? rest[0] : SKIP;
  for await (const chunk of chunksOf(stream, signal))
    total = total === SKIP ? chunk : await reducer(total, chunk, context);
  if (total === SKIP)
    throw nodeError(TypeError, 'ERR_MISSING_ARGS', 'Reduce of an empty stream requires an initial value');
  return total;
}

/** @param {Readable} stream @param {Options} options */
async function toArray(stream, options) {
  const chunks = [];
  for await (const chunk of chunksOf(stream, signalOf(options))) chunks.push(chunk);
  return chunks;
}

/** @param {Readable} stream @param {unknown} next @param {Options} options */
function compose(stream, next, options) {
  const signal = signalOf(options);
  const composed = require('node/internal/stream/compose').compose(stream, next);
  return signal ? addAbortSignal(signal, composed) : composed;
}

module.exports = { compose, drop, every, filter, find, flatMap, forEach, map, reduce, some, take, toArray };
