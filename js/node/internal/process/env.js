// `process.env`, apart from reading one variable.

const { get } = binding('environment');
const native = binding('process');

/** A variable ends at its first NUL, as it would in C. @param {unknown} value */
const toText = (value) => `${value}`.split('\0', 1)[0];

/** @param {string | symbol} key @param {unknown} value */
function set(key, value) {
  const [name, text] = [toText(key), toText(value)];
  if (name !== '' && !name.includes('=')) native.setVariable(name, text);
  return true;
}

/** @param {string | symbol} key */
function remove(key) {
  if (typeof key === 'string') native.setVariable(key, undefined);
  return true;
}

/** @param {string | symbol} key @param {PropertyDescriptor} descriptor */
function define(key, descriptor) {
  if (descriptor.writable && descriptor.enumerable && descriptor.configurable) return set(key, descriptor.value);
  const message = descriptor.get || descriptor.set
    ? "'process.env' does not accept an accessor(getter/setter) descriptor"
    : "'process.env' only accepts a configurable, writable, and enumerable data descriptor";
  throw require('node/internal/errors').nodeError(TypeError, 'ERR_INVALID_OBJECT_DEFINE_PROPERTY', message);
}

/** @param {string | symbol} key */
function describe(key) {
  const value = typeof key === 'string' ? get(key) : undefined;
  return value === undefined ? undefined : { value, writable: true, enumerable: true, configurable: true };
}

const names = () => [...new Set(native.variableNames())];

module.exports = { set, remove, define, describe, names };
