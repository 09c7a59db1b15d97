// node:vm

const { checkInteger, checkType, invalidType, invalidValue, notBuilt } = require('base/errors');
const { lazyProperty } = require('core/lazy');
const { createCache, readCompileOptions, subjectOf } = require('node/internal/vm/compiling');
const contexts = require('node/internal/vm/contexts');
const { USE_MAIN_CONTEXT_DEFAULT_LOADER, idFor, setImporter } = require('node/internal/vm/imports');

const { DONT_CONTEXTIFY, checkOptional, contextOf, createContext, isContext, readRunOptions, runIn } = contexts;
const native = binding('vm');

/** @typedef {Record<string, any>} Options */

/** A string stands for a filename. @param {Options | string} [options] @returns {Options} */
function readOptions(options = {}) {
  if (typeof options === 'string') return { filename: options };
  checkType(options, 'object', 'options');
  return options;
}

/** `runInNewContext` spells the options of `createContext` differently. @param {any} sandbox @param {Options} options */
function newContext(sandbox, options) {
  checkType(options, 'object', 'options');
  const { contextName, contextOrigin, contextCodeGeneration, microtaskMode } = options;
  checkOptional(contextName, 'string', 'options.contextName');
  checkOptional(contextOrigin, 'string', 'options.contextOrigin');
  checkOptional(contextCodeGeneration, 'object', 'options.contextCodeGeneration');
  checkOptional(microtaskMode, 'string', 'options.microtaskMode');
  return createContext(sandbox, { codeGeneration: contextCodeGeneration, microtaskMode });
}

class Script {
  #handle;
  #text;

  /** @param {string} code @param {Options | string} [options] */
  constructor(code, options) {
    const text = (this.#text = `${code}`);
    const settings = readOptions(options);
    const { filename = 'evalmachine.<anonymous>', importModuleDynamically: importer } = settings;
    checkType(filename, 'string', 'options.filename');
    const { lineOffset, columnOffset, cachedData, produceCachedData } = readCompileOptions(settings);
    const id = idFor(importer);
    const subject = cachedData && subjectOf('script', text);
    this.#handle = native.compileScript(text, filename, lineOffset, columnOffset, id, undefined, cachedData, subject);
    setImporter(id, importer, this);
    if (cachedData) this.cachedDataRejected = this.#handle.isRejected;
    else if (produceCachedData) Object.assign(this, describeCache(this.createCachedData()));
    this.sourceMapURL = this.#handle.sourceMapURL;
  }

  /** @param {ReturnType<typeof contextOf>} context @param {Options} options */
  #run(context, options) {
    const limits = readRunOptions(options);
    return runIn(context, limits, () => native.runScript(this.#handle, context?.global, limits.displayErrors));
  }

  /** @param {Options} [options] */
  runInThisContext(options = {}) {
    return this.#run(undefined, options);
  }

  /** @param {object} sandbox @param {Options} [options] */
  runInContext(sandbox, options = {}) {
    return this.#run(contextOf(sandbox), options);
  }

  /** @param {object} [sandbox] @param {Options} [options] */
  runInNewContext(sandbox, options = {}) {
    const context = newContext(sandbox, options);
    return this.runInContext(context, options);
  }

  createCachedData() {
    return createCache(this.#handle, subjectOf('script', this.#text));
  }
}

/** @param {Uint8Array} cachedData */
const describeCache = (cachedData) => ({ cachedData, cachedDataProduced: cachedData.length > 0 });

/** @param {string} code @param {Options | string} [options] */
const runInThisContext = (code, options) => new Script(code, options).runInThisContext(readOptions(options));

/** @param {string} code @param {object} sandbox @param {Options | string} [options] */
function runInContext(code, sandbox, options) {
  contextOf(sandbox);
  return new Script(code, options).runInContext(sandbox, readOptions(options));
}

/** @param {string} code @param {object} [sandbox] @param {Options | string} [options] */
const runInNewContext = (code, sandbox, options) =>
  runInContext(code, newContext(sandbox, readOptions(options)), options);

/** V8 aborts past this many. */
const MOST_PARAMETERS = 65_525;
const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;

/** @param {string} code @param {string[]} [parameters] @param {Options} [options] */
function compileFunction(code, parameters = [], options = {}) {
  checkType(code, 'string', 'code');
  if (!Array.isArray(parameters)) throw invalidType('params', 'an instance of Array', parameters);
  const names = [...parameters];
  checkInteger(names.length, 'params.length', 0, MOST_PARAMETERS);
  for (const name of names) {
    checkType(name, 'string', 'params');
    if (!IDENTIFIER.test(name)) throw invalidValue('params', name, 'must hold only identifiers');
  }
  checkType(options, 'object', 'options');
  const { filename = '', contextExtensions: scopes = [], parsingContext: sandbox } = options;
  checkType(filename, 'string', 'options.filename');
  const { lineOffset, columnOffset, cachedData, produceCachedData } = readCompileOptions(options);
  if (sandbox !== undefined && (typeof sandbox !== 'object' || sandbox === null || !isContext(sandbox))) {
    throw invalidType('options.parsingContext', 'an instance of Context', sandbox);
  }
  if (!Array.isArray(scopes)) throw invalidType('options.contextExtensions', 'an instance of Array', scopes);
  for (const [i, scope] of scopes.entries()) {
    const name = `options.contextExtensions[${i}]`;
    checkType(scope, 'object', name);
    if (require('node/util/types').isProxy(scope)) throw invalidValue(name, scope, 'must not be a Proxy');
  }

  const id = idFor(options.importModuleDynamically);
  const origin = /** @type {const} */ ([filename, lineOffset, columnOffset, id, sandbox && contextOf(sandbox)?.global]);
  const subject = cachedData || produceCachedData ? subjectOf(`function(${names}) in ${scopes.length}`, code) : '';
  const [compiled, isRejected] = native.compileFunction(code, ...origin, cachedData, subject, names, scopes);
  setImporter(id, options.importModuleDynamically, compiled);
  if (cachedData) Object.assign(compiled, { cachedDataRejected: isRejected });
  else if (produceCachedData) Object.assign(compiled, describeCache(createCache(compiled, subject)));
  return compiled;
}

module.exports = {
  Script,
  createScript: (/** @type {string} */ code, /** @type {Options | string} */ options) => new Script(code, options),
  createContext,
  isContext,
  runInContext,
  runInNewContext,
  runInThisContext,
  compileFunction,
  constants: Object.freeze({ __proto__: null, USE_MAIN_CONTEXT_DEFAULT_LOADER, DONT_CONTEXTIFY }),
  measureMemory() {
    throw notBuilt('vm.measureMemory');
  },
};

for (const name of /** @type {const} */ (['Module', 'SourceTextModule', 'SyntheticModule'])) {
  lazyProperty(module.exports, name, () => require('node/internal/vm/modules')[name]);
}
