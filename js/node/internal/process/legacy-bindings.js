// `process.binding`, for the few names that old packages still ask for and that public modules can answer.

const TYPE_TESTS =
  'isAnyArrayBuffer isArrayBuffer isArrayBufferView isAsyncFunction isDataView isDate isExternal isMap isMapIterator ' +
  'isNativeError isPromise isRegExp isSet isSetIterator isTypedArray isUint8Array';

/** @type {Record<string, () => object>} */
const BINDINGS = {
  buffer() {
    const { kMaxLength, kStringMaxLength } = require('node/buffer');
    return { kMaxLength, kStringMaxLength };
  },
  constants: () => ({
    os: require('node/os').constants,
    fs: require('node/internal/fs/constants'),
    crypto: require('node/internal/crypto/constants'),
    zlib: require('node/zlib/constants').constants,
  }),
  // Packages read its keys, as a list of the built-in modules. There is no source text to give.
  natives: () =>
    Object.fromEntries(
      require('node/module')
        .builtinModules.filter((name) => !name.startsWith('node:'))
        .map((name) => [name, '']),
    ),
  spawn_sync: () => require('node/internal/child-process/blocking').launcher,
  util: () =>
    Object.fromEntries(TYPE_TESTS.split(' ').map((name) => [name, Reflect.get(require('node/util/types'), name)])),
  uv() {
    const { getSystemErrorMap, getSystemErrorName } = require('node/util');
    const numbers = [...getSystemErrorMap()].map(([number, [name]]) => [`UV_${name}`, number]);
    return { ...Object.fromEntries(numbers), errname: getSystemErrorName, getErrorMap: getSystemErrorMap };
  },
};

/** @param {string} name */
function legacyBinding(name) {
  if (!Object.hasOwn(BINDINGS, name)) throw require('base/errors').notBuilt(`process.binding('${name}')`);
  return BINDINGS[name]();
}

module.exports = { legacyBinding };
