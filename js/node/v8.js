// node:v8.

const { Buffer } = require('node/buffer');

const errors = () => require('base/errors');

/** @param {unknown} value */
const write = (value) => Buffer.from(binding('serializer').serialize(value, Buffer.prototype).buffer);

/** V8 refuses the proxies and collections of `share`, so a value that it refuses is tried again as a copy. @param {unknown} value */
function serialize(value) {
  try {
    return write(value);
  } catch (error) {
    const isRefusal = error instanceof Error && `${error.message}`.endsWith(' could not be cloned.');
    if (!isRefusal || !require('base/kinds').mayHaveStandIns()) throw error;
    return write(require('base/snapshot-value').snapshotValue(value));
  }
}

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

/** These only tune what V8 caches and when it compiles. */
const TUNING_FLAG = /^--(no-?)?(compilation-cache|flush-bytecode|lazy|optimize-for-size)$/;

/** V8's flags are fixed once it has started. As on the command line, one is ignored only if no result can change. @param {string} flags */
function setFlagsFromString(flags) {
  errors().checkType(flags, 'string', 'flags');
  const refused = flags.split(/\s+/).find((flag) => flag !== '' && !TUNING_FLAG.test(flag.replaceAll('_', '-')));
  if (refused) throw errors().notBuilt(`v8.setFlagsFromString('${refused}'); start it with --v8-flags=${refused}`);
}

/** @param {string} name */
const unbuilt = (name) =>
  function () {
    throw errors().notBuilt(`v8.${name}`);
  };
const UNBUILT =
  'DefaultDeserializer DefaultSerializer Deserializer GCProfiler Serializer cachedDataVersionTag ' +
  'getHeapCodeStatistics queryObjects';

module.exports = {
  serialize,
  deserialize,
  getHeapStatistics: () => binding('process').heapStatistics(true),
  getHeapSpaceStatistics,
  /** @param {unknown} [options] */
  getHeapSnapshot: (options) => require('node/internal/heap-snapshot').getHeapSnapshot(options),
  /** @param {unknown} [filename] @param {unknown} [options] */
  writeHeapSnapshot: (filename, options) => require('node/internal/heap-snapshot').writeHeapSnapshot(filename, options),
  setFlagsFromString,
  takeCoverage: () => require('node/internal/process/coverage').takeCoverage(),
  stopCoverage: () => require('node/internal/process/coverage').stopCoverage(),
  startupSnapshot: { isBuildingSnapshot: () => false },
  ...Object.fromEntries(UNBUILT.split(' ').map((name) => [name, unbuilt(name)])),
};
