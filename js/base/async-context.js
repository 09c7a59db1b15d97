// The form of the value that promises, ticks, timers and native callbacks carry.

/**
 * An immutable list with at most one entry for each key.
 * @typedef {{ key: object, store: unknown, rest: Context } | undefined} Context
 */

/** @param {Context} context @param {object} key */
function findEntry(context, key) {
  while (context !== undefined && context.key !== key) context = context.rest;
  return context;
}

/** @param {Context} context @param {object} key @returns {Context} */
function without(context, key) {
  if (context === undefined) return undefined;
  if (context.key === key) return context.rest;
  const rest = without(context.rest, key);
  return rest === context.rest ? context : { key: context.key, store: context.store, rest };
}

/** @param {Context} context @param {object} key @param {unknown} store @returns {Context} */
const withStore = (context, key, store) => ({ key, store, rest: without(context, key) });

module.exports = { findEntry, without, withStore };
