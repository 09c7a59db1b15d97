// node:v8.

const { Buffer } = require('node/buffer');

const errors = () => require('base/errors');

/** @param {unknown} value */
const serialize = (value) => Buffer.from(binding('serializer').serialize(value, Buffer.prototype).buffer);

/** @param {ArrayBufferView} buffer */
function deserialize(buffer) {
  if (!ArrayBuffer.isView(buffer))
    throw errors().invalidType('buffer', 'an instance of TypedArray or DataView', buffer);
  return binding('serializer').deserialize(buffer, Buffer.prototype);
}

const getHeapSpaceStatistics = () =>
  binding('process')
    .heapSpaces()
    .map(([name, size, used, available, physical]) => ({
      space_name: name,
      space_size: size,
      space_used_size: used,
      space_available_size: available,
      physical_space_size: physical,
    }));

/** @param {string} name */
const unbuilt = (name) =>
  function () {
    throw errors().notBuilt(`v8.${name}`);
  };
const UNBUILT =
  'DefaultDeserializer DefaultSerializer Deserializer GCProfiler Serializer cachedDataVersionTag ' +
  'getHeapCodeStatistics queryObjects setFlagsFromString';

/** As in Node, there is nothing to take or stop unless `NODE_V8_COVERAGE` asks for coverage. @param {string} name */
const coverageStep = (name) => () => (require('node/process').env.NODE_V8_COVERAGE ? unbuilt(name)() : undefined);

module.exports = {
  serialize,
  deserialize,
  getHeapStatistics: () => binding('process').heapStatistics(true),
  getHeapSpaceStatistics,
  /** @param {unknown} [options] */
  getHeapSnapshot: (options) => require('node/internal/heap-snapshot').getHeapSnapshot(options),
  /** @param {unknown} [filename] @param {unknown} [options] */
  writeHeapSnapshot: (filename, options) => require('node/internal/heap-snapshot').writeHeapSnapshot(filename, options),
  takeCoverage: coverageStep('takeCoverage'),
  stopCoverage: coverageStep('stopCoverage'),
  startupSnapshot: { isBuildingSnapshot: () => false },
  ...Object.fromEntries(UNBUILT.split(' ').map((name) => [name, unbuilt(name)])),
};
