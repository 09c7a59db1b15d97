// The Streams standard: https://streams.spec.whatwg.org/
// readable.js, writable.js and transform.js hold the state machines; the *-stream.js files are their public faces.

const {
  ReadableByteStreamController,
  ReadableStreamBYOBRequest,
  ReadableStreamDefaultController,
} = require('web/streams/readable-controllers');
const {
  ReadableStream,
  ReadableStreamBYOBReader,
  ReadableStreamDefaultReader,
} = require('web/streams/readable-stream');
const { ByteLengthQueuingStrategy, CountQueuingStrategy } = require('web/streams/strategies');
const { TransformStream, TransformStreamDefaultController } = require('web/streams/transform-stream');
const {
  WritableStream,
  WritableStreamDefaultController,
  WritableStreamDefaultWriter,
} = require('web/streams/writable-stream');

module.exports = {
  ByteLengthQueuingStrategy,
  CountQueuingStrategy,
  ReadableByteStreamController,
  ReadableStream,
  ReadableStreamBYOBReader,
  ReadableStreamBYOBRequest,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
  TransformStream,
  TransformStreamDefaultController,
  WritableStream,
  WritableStreamDefaultController,
  WritableStreamDefaultWriter,
};
