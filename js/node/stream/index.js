// node:stream. What joins and watches streams loads when it is first called.

const { Stream, getDefaultHighWaterMark, setDefaultHighWaterMark } = require('node/internal/stream/base');
const { Duplex, Transform, PassThrough, duplexPair } = require('node/internal/stream/duplex');
const { Readable } = require('node/internal/stream/readable');
const { Writable } = require('node/internal/stream/writable');
const { isDestroyed, isDisturbed, isErrored, isReadable, isWritable, abandon } = require('node/internal/stream/status');

/** @param {unknown[]} args */
const pipeline = (...args) => require('node/internal/stream/pipeline').pipeline(...args);
/** @param {[stream: unknown, options?: any, callback?: any]} args */
const finished = (...args) => require('node/internal/stream/finished').finished(...args);
/** @param {unknown[]} stages */
const compose = (...stages) => require('node/internal/stream/compose').compose(...stages);
/** @param {unknown} signal @param {unknown} stream */
const addAbortSignal = (signal, stream) => require('node/internal/stream/finished').addAbortSignal(signal, stream);

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');
Object.defineProperty(pipeline, PROMISIFIED, { get: () => require('node/stream/promises').pipeline });
Object.defineProperty(finished, PROMISIFIED, { get: () => require('node/stream/promises').finished });
Object.defineProperty(Stream, 'promises', {
  enumerable: true,
  configurable: true,
  get: () => require('node/stream/promises'),
});
Object.assign(Readable, { isDisturbed });

module.exports = Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  duplexPair,
  pipeline,
  finished,
  compose,
  addAbortSignal,
  destroy: abandon,
  isDestroyed,
  isDisturbed,
  isErrored,
  isReadable,
  isWritable,
  getDefaultHighWaterMark,
  setDefaultHighWaterMark,
});
