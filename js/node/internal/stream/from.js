// Readable.from

const { nextTick } = require('core/loop');
const { Buffer } = require('node/buffer');
const { streamError } = require('node/internal/stream/base');
const { Readable } = require('node/internal/stream/readable');

/** @typedef {import('node/internal/stream/base').Done} Done */

/** @param {any} source @param {import('node/internal/stream/base').Options} [options] */
function readableFrom(source, options) {
  const whole = typeof source === 'string' || source instanceof Buffer;
  const isAsync = Boolean(source?.[Symbol.asyncIterator]);
  if (!isAsync && !source?.[Symbol.iterator]) {
    throw require('base/errors').invalidType('iterable', 'an instance of Iterable', source);
  }
  const iterator = isAsync ? source[Symbol.asyncIterator]() : (whole ? [source] : source)[Symbol.iterator]();
  let pulling = false;

  /** @param {unknown} value @returns {boolean} whether to go on */
  const offer = (value) => {
    if (value === null) throw streamError('ERR_STREAM_NULL_VALUES');
    return (pulling = stream.push(value));
  };

  /** Stays synchronous for as long as the source does. */
  async function pull() {
    pulling = true;
    try {
      for (let more = true; more;) {
        const { value, done } = isAsync ? await iterator.next() : iterator.next();
        if (done) return void stream.push(null);
        more = offer(typeof value?.then === 'function' ? await value : value);
      }
    } catch (error) {
      stream.destroy(error);
    }
  }

  /** @param {unknown} error */
  async function stop(error) {
    const step = error != null && typeof iterator.throw === 'function' ? await iterator.throw(error) : undefined;
    await step?.value;
    if (!step?.done) await (await iterator.return?.())?.value;
  }

  const stream = new Readable({
    objectMode: true,
    highWaterMark: whole ? undefined : 1,
    ...options,
    read: () => pulling || pull(),
    /** @param {unknown} error @param {Done} done */
    destroy(error, done) {
      stop(error).then(
        () => nextTick(done, error),
        (late) => nextTick(done, late || error),
      );
    },
  });
  return stream;
}

module.exports = { readableFrom };
