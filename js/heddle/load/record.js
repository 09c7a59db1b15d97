// Tells the objects whose keys are their contents from those that would be taken for empty.

/** A promise, a Map or an array is none. @param {any} value @returns {value is Record<string, unknown>} */
const isRecord = (value) =>
  typeof value === 'object' && value !== null && typeof value.then !== 'function' && !(Symbol.iterator in value);

module.exports = { isRecord };
