// node:v8.

const { Buffer } = require('node/buffer');

const errors = () => require('node/internal/errors');

/** A view's kind is its place here, which is the same as in Node. */
const VIEWS = [
  Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array,
  DataView, Buffer, BigInt64Array, BigUint64Array, Float16Array,
];
const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype);

/** @param {object} view */
function kindOf(view) {
  if (!ArrayBuffer.isView(view)) throw new Error(`Unserializable host object: ${Object.prototype.toString.call(view)}`);
  if (Buffer.isBuffer(view)) return VIEWS.indexOf(Buffer);
  const name = Reflect.get(TYPED_ARRAY, Symbol.toStringTag, view) ?? 'DataView';
  return VIEWS.findIndex((View) => View.name === name);
}

/** @param {number} kind @param {Uint8Array<ArrayBuffer>} bytes */
function createView(kind, { buffer }) {
  const View = VIEWS[kind];
  if (View === undefined) throw new Error('Unable to deserialize cloned data');
  return View === Buffer ? Buffer.from(buffer) : Reflect.construct(View, [buffer]);
}

/** @param {unknown} value */
const serialize = (value) => Buffer.from(binding('serializer').serialize(value, kindOf).buffer);

/** @param {ArrayBufferView} buffer */
function deserialize(buffer) {
  if (!ArrayBuffer.isView(buffer)) throw errors().invalidType('buffer', 'an instance of TypedArray or DataView', buffer);
  return binding('serializer').deserialize(buffer, createView);
}

const getHeapSpaceStatistics = () => binding('process').heapSpaces().map(([name, size, used, available, physical]) => ({
  space_name: name,
  space_size: size,
  space_used_size: used,
  space_available_size: available,
  physical_space_size: physical,
}));

/** @param {string} name */
const unbuilt = (name) => function () {
  throw errors().notBuilt(`v8.${name}`);
};
const UNBUILT = 'DefaultDeserializer DefaultSerializer Deserializer GCProfiler Serializer cachedDataVersionTag '
  + 'getHeapCodeStatistics getHeapSnapshot queryObjects setFlagsFromString stopCoverage takeCoverage writeHeapSnapshot';

module.exports = {
  serialize,
  deserialize,
  getHeapStatistics: () => binding('process').heapStatistics(true),
  getHeapSpaceStatistics,
  startupSnapshot: { isBuildingSnapshot: () => false },
  ...Object.fromEntries(UNBUILT.split(' ').map((name) => [name, unbuilt(name)])),
};
