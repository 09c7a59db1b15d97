// Node's built-in modules that have no file in js/node/. Packages import them on paths they never take, so each
// can be loaded and has its export names. Plain questions get true answers; every other call throws.

const { notBuilt } = require('base/errors');

/** The functions and classes that throw. @type {Record<string, string>} */
const REFUSED = {
  repl: 'REPLServer Recoverable start writer',
  sea: 'getAsset getAssetAsBlob getAssetKeys getRawAsset',
  sqlite: 'DatabaseSync Session StatementSync backup',
  trace_events: 'createTracing',
  wasi: 'WASI',
};

/** A function, not a class, so that it can be extended in either style. @param {string} owner @param {string} name */
function refusal(owner, name) {
  function refuse() {
    throw notBuilt(`${owner}.${name}`);
  }
  return Object.defineProperty(refuse, 'name', { value: name });
}

/** @param {string} owner @param {string} names separated by spaces */
const refusals = (owner, names) => Object.fromEntries(names.split(' ').map((name) => [name, refusal(owner, name)]));

/** What each module can answer without doing its job. @type {Record<string, () => object>} */
const ANSWERED = {
  sea: () => ({ isSea: () => false }),
  trace_events: () => ({ getEnabledCategories: () => undefined }),
};

/** @type {Map<string, object>} */
const made = new Map();

/** @param {string} name without `node:` @returns {object} */
function standIn(name) {
  if (name === 'sys') return require('node/util');
  if (!(name in REFUSED)) throw notBuilt(`node:${name}`);
  const exports = made.get(name) ?? Object.assign(ANSWERED[name]?.() ?? {}, refusals(name, REFUSED[name]));
  made.set(name, exports);
  return exports;
}

module.exports = { standIn, refusals };
