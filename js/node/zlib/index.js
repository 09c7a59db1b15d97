// node:zlib. Only its stream classes load node:stream.

const { lazyProperty } = require('core/lazy');
const { checkInteger } = require('base/errors');
const { codes, constants } = require('node/zlib/constants');
const { KINDS } = require('node/zlib/kinds');
const { toInput } = require('node/zlib/options');
const { codeAsync, codeSync } = require('node/zlib/whole');

/** @typedef {import('node/zlib/options').Options} Options */

const native = binding('compression');

/** @param {unknown} data @param {number} [value] the checksum of what came before */
function crc32(data, value = 0) {
  const bytes = toInput(data, 'data');
  checkInteger(value, 'value', 0, 0xffffffff);
  return native.crc32(bytes, value);
}

/** @type {Record<string, unknown>} */
const zlib = { constants, codes, crc32 };

for (const [name, mode] of KINDS) {
  const verb = name[0].toLowerCase() + name.slice(1);
  const streamClass = () => require('node/zlib/streams').classes[name];
  lazyProperty(zlib, name, streamClass);
  Object.assign(zlib, {
    [`create${name}`]: (/** @type {Options=} */ options) => streamClass()(options),
    /** @param {unknown} data @param {Options} [options] */
    [`${verb}Sync`]: (data, options) => codeSync(name, mode, data, options ?? {}),
    /** @param {unknown} data @param {any} options @param {any} callback */
    [verb](data, options, callback) {
      if (typeof options === 'function') codeAsync(name, mode, data, {}, options);
      else codeAsync(name, mode, data, options ?? {}, callback);
    },
  });
}

// Older packages read `zlib.Z_SYNC_FLUSH`.
for (const name in constants) if (name.startsWith('Z_')) Object.defineProperty(zlib, name, { value: constants[name] });

Object.defineProperties(zlib, { constants: { writable: false }, codes: { writable: false } });

module.exports = zlib;
