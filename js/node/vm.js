// node:vm, for the agent's own context. There are no other contexts: a worker is the way to get a fresh global.

const { checkInteger, checkType, invalidType, invalidValue, notBuilt } = require('base/errors');

const native = binding('vm');

/**
 * @typedef {object} Options
 * @property {string} [filename]
 * @property {number} [lineOffset]
 * @property {number} [columnOffset]
 * @property {number} [timeout]
 * @property {unknown} [cachedData]
 * @property {unknown} [importModuleDynamically]
 * @property {object} [parsingContext]
 * @property {object[]} [contextExtensions]
 */

const constants = Object.freeze({
  USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol('USE_MAIN_CONTEXT_DEFAULT_LOADER'),
  DONT_CONTEXTIFY: Symbol('DONT_CONTEXTIFY'),
});

/** @param {Options | string} options @returns {Options} */
function readOptions(options = {}) {
  if (typeof options === 'string') return { filename: options };
  checkType(options, 'object', 'options');
  return options;
}

/** @param {Options} options @param {string} defaultName */
function originOf({ filename, lineOffset = 0, columnOffset = 0, importModuleDynamically }, defaultName) {
  if (filename !== undefined) checkType(filename, 'string', 'options.filename');
  checkInteger(lineOffset, 'options.lineOffset', -(2 ** 31), 2 ** 31 - 1);
  checkInteger(columnOffset, 'options.columnOffset', -(2 ** 31), 2 ** 31 - 1);
  if (typeof importModuleDynamically === 'function') throw notBuilt("vm's importModuleDynamically callback");
  return /** @type {const} */ ([filename ?? defaultName, lineOffset, columnOffset]);
}

/** @param {string} name */
const refusal = (name) => () => {
  throw notBuilt(`vm.${name}`);
};

class Script {
  #script;

  /** @param {string} code @param {Options | string} [options] */
  constructor(code, options = {}) {
    const settings = readOptions(options);
    this.#script = native.compileScript(`${code}`, ...originOf(settings, 'evalmachine.<anonymous>'));
    // V8 does not verify a cache against its source, so one from outside is never used.
    if (settings.cachedData !== undefined) this.cachedDataRejected = true;
  }

  /** @param {Options} [options] */
  runInThisContext(options = {}) {
    if (readOptions(options).timeout !== undefined) throw notBuilt("vm's timeout option; terminate a worker instead");
    return native.runScript(this.#script);
  }

  createCachedData() {
    return require('node/buffer').Buffer.from(native.createCodeCache(this.#script).buffer);
  }

  runInContext() {
    throw notBuilt('vm.Script.runInContext');
  }

  runInNewContext() {
    throw notBuilt('vm.Script.runInNewContext');
  }
}

/** @param {string} code @param {Options | string} [options] */
const runInThisContext = (code, options = {}) => new Script(code, options).runInThisContext(readOptions(options));

const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;

/** @param {string} code @param {string[]} [parameters] @param {Options} [options] */
function compileFunction(code, parameters = [], options = {}) {
  checkType(code, 'string', 'code');
  checkType(options, 'object', 'options');
  const { contextExtensions = [], parsingContext } = options;
  if (!Array.isArray(parameters)) throw invalidType('params', 'an instance of Array', parameters);
  for (const parameter of parameters) {
    checkType(parameter, 'string', 'params');
    if (!IDENTIFIER.test(parameter)) throw invalidValue('params', parameter, 'must hold only identifiers');
  }
  if (parsingContext !== undefined) throw notBuilt("vm's parsingContext option");
  return native.compileFunction(code, ...originOf(options, ''), parameters, contextExtensions);
}

/** @param {object} object */
function isContext(object) {
  checkType(object, 'object', 'object');
  return false;
}

module.exports = {
  Script,
  createScript: (/** @type {string} */ code, /** @type {Options | string} */ options) => new Script(code, options),
  runInThisContext,
  compileFunction,
  isContext,
  constants,
  createContext: refusal('createContext'),
  runInContext: refusal('runInContext'),
  runInNewContext: refusal('runInNewContext'),
  measureMemory: refusal('measureMemory'),
};
