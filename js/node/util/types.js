const { loaded } = require('core/require');
const { kindOf, typedArrayName } = require('base/kinds');

/** @param {ValueKind[]} kinds @returns {(value: unknown) => boolean} */
const isKind =
  (...kinds) =>
  (value) =>
    kinds.includes(kindOf(value));

/** @param {string} name @returns {(value: unknown) => boolean} */
const isTypedArrayOf = (name) => (value) => typedArrayName(value) === name;

/** @param {string[]} tags @returns {(value: any) => boolean} */
const isFunctionTagged =
  (...tags) =>
  (value) =>
    kindOf(value) === 'Function' && tags.includes(value[Symbol.toStringTag]);

/** No instance can exist before its module has loaded. @param {string} id @param {string} name */
const isInstance = (id, name) => (/** @type {unknown} */ value) => {
  const Class = loaded(id)?.[name];
  return Class !== undefined && value instanceof Class;
};

module.exports = {
  isAnyArrayBuffer: isKind('ArrayBuffer', 'SharedArrayBuffer'),
  isArgumentsObject: isKind('Arguments'),
  isArrayBuffer: isKind('ArrayBuffer'),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: isFunctionTagged('AsyncFunction', 'AsyncGeneratorFunction'),
  isBigInt64Array: isTypedArrayOf('BigInt64Array'),
  isBigIntObject: isKind('BigInt'),
  isBigUint64Array: isTypedArrayOf('BigUint64Array'),
  isBooleanObject: isKind('Boolean'),
  isBoxedPrimitive: isKind('Number', 'String', 'Boolean', 'BigInt', 'Symbol'),
  isCryptoKey: isInstance('web/crypto', 'CryptoKey'),
  isDataView: isKind('DataView'),
  isDate: isKind('Date'),
  isExternal: isKind('External'),
  isFloat16Array: isTypedArrayOf('Float16Array'),
  isFloat32Array: isTypedArrayOf('Float32Array'),
  isFloat64Array: isTypedArrayOf('Float64Array'),
  isGeneratorFunction: isFunctionTagged('GeneratorFunction', 'AsyncGeneratorFunction'),
  isGeneratorObject: isKind('Generator'),
  isInt16Array: isTypedArrayOf('Int16Array'),
  isInt32Array: isTypedArrayOf('Int32Array'),
  isInt8Array: isTypedArrayOf('Int8Array'),
  isKeyObject: (/** @type {unknown} */ value) =>
    loaded('node/internal/crypto/key-object')?.slotsOf(value) !== undefined,
  isMap: isKind('Map'),
  isMapIterator: isKind('MapIterator'),
  isModuleNamespaceObject: isKind('Module'),
  isNativeError: isKind('Error'),
  isNumberObject: isKind('Number'),
  isPromise: isKind('Promise'),
  isProxy: isKind('Proxy'),
  isRegExp: isKind('RegExp'),
  isSet: isKind('Set'),
  isSetIterator: isKind('SetIterator'),
  isSharedArrayBuffer: isKind('SharedArrayBuffer'),
  isStringObject: isKind('String'),
  isSymbolObject: isKind('Symbol'),
  isTypedArray: isKind('TypedArray'),
  isUint16Array: isTypedArrayOf('Uint16Array'),
  isUint32Array: isTypedArrayOf('Uint32Array'),
  isUint8Array: isTypedArrayOf('Uint8Array'),
  isUint8ClampedArray: isTypedArrayOf('Uint8ClampedArray'),
  isWeakMap: isKind('WeakMap'),
  isWeakSet: isKind('WeakSet'),
};
