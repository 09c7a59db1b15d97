// structuredClone, and the transfer lists that it shares with every postMessage.

const { hook } = require('core/hooks');
const { requireArguments } = require('core/interface');
const { isArray } = require('core/intrinsics');

/** @param {unknown} item */
function toTransferable(item) {
  if ((typeof item === 'object' && item !== null) || typeof item === 'function') return item;
  throw hook('errors').invalidType('transfer', 'a list of objects', item);
}

/** A list of our own, which the script cannot change while it is in use. @param {unknown} list */
function copyTransferList(list) {
  // A literal has no room to spare, where an empty array would grow by sixteen.
  if (isArray(list) && list.length === 1) return [toTransferable(list[0])];
  /** @type {object[]} */
  let items = [];
  if (isArray(list)) for (let i = 0; i < list.length; i++) items[i] = toTransferable(list[i]);
  else if (list !== undefined) items = hook('idl').toSequence(list, toTransferable, 'The transfer list');
  return items.length > 0 ? items : undefined;
}

/** The second argument of postMessage: a list, or options that have one. @param {any} options */
function toTransferList(options) {
  if (options === undefined || options === null) return undefined;
  if (typeof options !== 'object' && typeof options !== 'function') {
    throw hook('errors').invalidType('transfer', 'an iterable or an object', options);
  }
  return copyTransferList(isArray(options) || options[Symbol.iterator] != null ? options : options.transfer);
}

/**
 * @template T
 * @param {T} value @param {{ transfer?: object[] }} [options]
 * @returns {T}
 */
function structuredClone(value, options = undefined) {
  if (options === undefined && (typeof value === 'string' || typeof value === 'number')) return value;
  requireArguments(arguments.length, 1, 'structuredClone');
  const list = options == null ? undefined : copyTransferList(hook('idl').toDictionary(options, 'options').transfer);
  return binding('ports').copy(value, list);
}

/** @param {unknown} value */
function markAsUntransferable(value) {
  if (Object(value) === value) binding('ports').markUntransferable(/** @type {object} */ (value));
}

module.exports = { structuredClone, toTransferList, markAsUntransferable };
