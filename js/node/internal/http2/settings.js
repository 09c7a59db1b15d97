// Settings as objects, and as the payload of a SETTINGS frame.

const { invalidType, nodeError } = require('base/errors');
const { isTypedArray } = require('node/util/types');
const { Buffer } = require('node/buffer');
const { MAX_UINT32, SETTINGS } = require('node/internal/http2/constants');
const { checkOptionalObject, http2Error } = require('node/internal/http2/errors');

/** @typedef {Record<string, any>} Settings */

const ENTRY_SIZE = 6;
const MAX_CUSTOM_SETTINGS = 10;

/** @param {ErrorConstructor} Class @param {string} name @param {unknown} value */
const invalidSetting = (Class, name, value) =>
  nodeError(Class, 'ERR_HTTP2_INVALID_SETTING_VALUE', `Invalid value for setting "${name}": ${value}`);

/** @param {string} name @param {unknown} value */
function checkRange(name, value, min = 0, max = MAX_UINT32) {
  if (value === undefined || (typeof value === 'number' && value >= min && value <= max)) return;
  throw Object.assign(invalidSetting(RangeError, name, value), { actual: value, min, max });
}

/** @param {Settings} settings */
function checkSettings(settings) {
  checkOptionalObject(settings.customSettings, 'customSettings');
  const custom = Object.entries(settings.customSettings ?? {});
  if (custom.length > MAX_CUSTOM_SETTINGS) throw http2Error('TOO_MANY_CUSTOM_SETTINGS');
  for (const [id, value] of custom) {
    checkRange('customSettings:id', Number(id), 0, 0xffff);
    checkRange('customSettings:value', Number(value));
  }
  checkRange('maxHeaderSize', settings.maxHeaderSize);
  for (const [name, , initial, min, max] of SETTINGS) {
    const value = settings[name];
    if (typeof initial === 'number') checkRange(name, value, min, max);
    else if (value !== undefined && typeof value !== 'boolean') throw invalidSetting(TypeError, name, value);
  }
}

/** @returns {Settings} */
function getDefaultSettings() {
  const settings = Object.create(null);
  for (const [name, , initial] of SETTINGS) settings[name] = initial;
  settings.maxHeaderSize = settings.maxHeaderListSize;
  return settings;
}

/** @param {Settings} [settings] */
function getPackedSettings(settings = {}) {
  checkOptionalObject(settings, 'settings');
  checkSettings(settings);
  /** @type {Settings} */
  const values = { ...settings, maxHeaderListSize: settings.maxHeaderSize ?? settings.maxHeaderListSize };
  const known = SETTINGS.map(([name, id]) => [id, values[name]]).filter((entry) => entry[1] !== undefined);
  const entries = [...known, ...Object.entries(settings.customSettings ?? {})];
  const packed = Buffer.alloc(entries.length * ENTRY_SIZE);
  entries.forEach(([id, value], index) => {
    packed.writeUInt16BE(Number(id), index * ENTRY_SIZE);
    packed.writeUInt32BE(Number(value), index * ENTRY_SIZE + 2);
  });
  return packed;
}

/** @param {any} buf @param {{ validate?: boolean }} [options] */
function getUnpackedSettings(buf, options) {
  if (!isTypedArray(buf)) throw invalidType('buf', 'an instance of Buffer or TypedArray', buf);
  const packed = Buffer.from(/** @type {any} */ (buf));
  if (packed.length % ENTRY_SIZE !== 0) throw http2Error('INVALID_PACKED_SETTINGS_LENGTH');
  /** @type {Settings} */
  const settings = {};
  for (let at = 0; at < packed.length; at += ENTRY_SIZE) {
    const id = packed.readUInt16BE(at);
    const value = packed.readUInt32BE(at + 2);
    const known = SETTINGS.find((entry) => entry[1] === id);
    if (known === undefined) (settings.customSettings ??= {})[id] = value;
    else settings[known[0]] = typeof known[2] === 'boolean' ? value !== 0 : value;
  }
  if ('maxHeaderListSize' in settings) settings.maxHeaderSize = settings.maxHeaderListSize;
  if (options?.validate) checkSettings(settings);
  return settings;
}

/**
 * The settings in force after a frame.
 * @param {Settings} settings @param {Uint8Array} payload @param {number[]} [customIds] the only ones to keep
 * @returns {Settings}
 */
function updated(settings, payload, customIds) {
  const { customSettings = {}, ...known } = getUnpackedSettings(payload);
  const result = Object.assign(Object.create(null), settings, known);
  for (const id of customIds ?? Object.keys(customSettings)) {
    if (id in customSettings) result.customSettings = { ...result.customSettings, [id]: customSettings[id] };
  }
  return result;
}

module.exports = { MAX_CUSTOM_SETTINGS, getDefaultSettings, getPackedSettings, getUnpackedSettings, updated };
