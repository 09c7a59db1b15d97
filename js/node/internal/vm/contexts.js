// The contexts of node:vm, and running code in one under a time limit.

const { checkInteger, checkType, nodeError, checkOneOf } = require('base/errors');
const { counts, LASTING_EFFECTS } = require('core/cells');

const native = binding('vm');

const DONT_CONTEXTIFY = Symbol('vm_context_no_contextify');

/** @typedef {{ global: object, hasOwnQueue: boolean }} Context */

/** By sandbox. @type {WeakMap<object, Context>} */
const contexts = new WeakMap();

/** @param {object} object */
function isContext(object) {
  if (!Array.isArray(object)) checkType(object, 'object', 'object');
  return contexts.has(object);
}

/** @param {object} sandbox */
function contextOf(sandbox, name = 'contextifiedObject') {
  if (isContext(sandbox)) return contexts.get(sandbox);
  throw nodeError(TypeError, 'ERR_INVALID_ARG_TYPE', `The "${name}" argument must be an vm.Context`);
}

/** @param {unknown} value @param {'string' | 'boolean' | 'object' | 'function'} type @param {string} name */
function checkOptional(value, type, name) {
  if (value !== undefined) checkType(value, type, name);
}

/** @param {any} [sandbox] @param {Record<string, any>} [options] */
function createContext(sandbox = {}, options = {}) {
  if (sandbox !== DONT_CONTEXTIFY && isContext(sandbox)) return sandbox;
  checkType(options, 'object', 'options');
  const { name, origin, codeGeneration = {}, microtaskMode, importModuleDynamically } = options;
  checkOptional(name, 'string', 'options.name');
  checkOptional(origin, 'string', 'options.origin');
  checkType(codeGeneration, 'object', 'options.codeGeneration');
  const { strings = true, wasm = true } = codeGeneration;
  checkType(strings, 'boolean', 'options.codeGeneration.strings');
  checkType(wasm, 'boolean', 'options.codeGeneration.wasm');
  checkOneOf(microtaskMode, 'options.microtaskMode', ['afterEvaluate', undefined]);
  const imports = require('node/internal/vm/imports');
  imports.checkImporter(importModuleDynamically);

  // The context has its own FinalizationRegistry and Atomics.waitAsync, whose use we cannot see.
  counts[LASTING_EFFECTS] = 1;
  const hasOwnQueue = microtaskMode !== undefined;
  const global = native.createContext(sandbox === DONT_CONTEXTIFY ? undefined : sandbox, strings, wasm, hasOwnQueue);
  require('node/internal/vm/stack-traces').inheritStackTraces(global);
  const handle = sandbox === DONT_CONTEXTIFY ? global : sandbox;
  contexts.set(handle, { global, hasOwnQueue });
  if (importModuleDynamically !== undefined) imports.setImporter(global, importModuleDynamically, handle);
  return handle;
}

/** Throws unless the stack has the 64 KiB that making a context may need. */
const checkStack = () => Reflect.apply(() => {}, undefined, Array.from({ length: 8192 }));

/** @typedef {{ timeout?: number, breakOnSigint: boolean, displayErrors: boolean }} RunOptions */

/** @param {Record<string, any>} options @returns {RunOptions} */
function readRunOptions(options) {
  checkType(options, 'object', 'options');
  const { timeout, breakOnSigint = false, displayErrors = true } = options;
  if (timeout !== undefined) checkInteger(timeout, 'options.timeout', 1, 2 ** 32 - 1);
  checkType(displayErrors, 'boolean', 'options.displayErrors');
  checkType(breakOnSigint, 'boolean', 'options.breakOnSigint');
  return { timeout, breakOnSigint, displayErrors };
}

/**
 * Calls `action`, and then runs the context's own microtasks, if it has any.
 * @template T
 * @param {Context | undefined} context
 * @param {RunOptions} options
 * @param {() => T} action
 * @returns {T}
 */
function runIn(context, { timeout, breakOnSigint }, action) {
  function run() {
    const result = action();
    if (context?.hasOwnQueue) native.runMicrotasks(context.global);
    return result;
  }
  return timeout === undefined && !breakOnSigint ? run() : native.watch(run, timeout, breakOnSigint);
}

module.exports = {
  DONT_CONTEXTIFY,
  checkOptional,
  checkStack,
  contextOf,
  createContext,
  isContext,
  readRunOptions,
  runIn,
};
