// vm.SourceTextModule and vm.SyntheticModule.

const { checkType, invalidType, nodeError } = require('base/errors');
const { createCache, readCompileOptions, subjectOf } = require('node/internal/vm/compiling');
const { checkOptional, contextOf, isContext, readRunOptions, runIn } = require('node/internal/vm/contexts');
const { idFor, setImporter, toAttributes } = require('node/internal/vm/imports');

const native = binding('vm');

/** In V8's order. */
const STATUSES = ['unlinked', 'linking', 'linked', 'evaluating', 'evaluated', 'errored'];

/**
 * @typedef {{ specifier: string, attributes: Record<string, string>, phase: 'evaluation' }} Request
 * @typedef {object} State
 * @property {Module} owner
 * @property {object} handle
 * @property {string} identifier
 * @property {object | undefined} sandbox
 * @property {readonly Request[]} requests
 * @property {Map<string, State>} [dependencies] by the key of a request, once all are known
 * @property {Promise<State[]>} [finding] the linker's answers
 * @property {'linking' | 'errored'} [status] where V8 does not know it
 * @property {unknown} [error] of linking
 * @property {Function} [callback] `initializeImportMeta`, or what evaluates a synthetic module
 */

/** @type {WeakMap<object, State>} */
const byOwner = new WeakMap();
/** @type {WeakMap<object, State>} */
const byHandle = new WeakMap();
/** How many modules of each context have been given a name. @type {WeakMap<object, number>} */
const named = new WeakMap();

/** @param {string} problem */
const wrongStatus = (problem) => nodeError(Error, 'ERR_VM_MODULE_STATUS', `Module status ${problem}`);
/** @param {string} message @param {ErrorOptions} [options] */
const linkFailure = (message, options) => nodeError(Error, 'ERR_VM_MODULE_LINK_FAILURE', message, options);

/** @param {any} value */
function stateOf(value) {
  const state = byOwner.get(value);
  if (state) return state;
  throw nodeError(TypeError, 'ERR_INVALID_THIS', 'Value of "this" must be of type Module');
}

/** For what a callback has given. @param {any} value @param {State} [importer] */
function offered(value, importer) {
  const state = byOwner.get(value);
  if (!state) throw nodeError(Error, 'ERR_VM_MODULE_NOT_MODULE', 'Provided module is not an instance of Module');
  if (!importer || importer.sandbox === state.sandbox) return state;
  throw nodeError(Error, 'ERR_VM_MODULE_DIFFERENT_CONTEXT', 'Linked modules must use the same context');
}

/** @param {State} state */
const statusOf = (state) => state.status ?? STATUSES[native.moduleStatus(state.handle)];
/** @param {State} state */
const errorOf = (state) => (state.status === 'errored' ? state.error : native.moduleError(state.handle));
/** @param {{ sandbox?: object }} state */
const homeOf = ({ sandbox }) => sandbox && contextOf(sandbox);
/** @param {string} specifier @param {Record<string, string>} attributes */
const keyOf = (specifier, attributes) => JSON.stringify([specifier, Object.entries(attributes).sort()]);

/** @param {Record<string, any>} options */
function readPlace(options) {
  checkType(options, 'object', 'options');
  let { context: sandbox, identifier } = options;
  checkOptional(sandbox, 'object', 'options.context');
  if (sandbox !== undefined && !isContext(sandbox)) throw invalidType('options.context', 'an vm.Context', sandbox);
  checkOptional(identifier, 'string', 'options.identifier');
  if (identifier === undefined) {
    const count = named.get(sandbox ?? named) ?? 0;
    named.set(sandbox ?? named, count + 1);
    identifier = `vm:module(${count})`;
  }
  return { sandbox, identifier };
}

/** @param {State} state */
function remember(state) {
  byOwner.set(state.owner, state);
  byHandle.set(state.handle, state);
}

/** @param {State} state @param {State[]} found one for each request */
function setDependencies(state, found) {
  const keys = state.requests.map(({ specifier, attributes }) => keyOf(specifier, attributes));
  const dependencies = new Map(keys.map((key, i) => [key, found[i]]));
  if (keys.some((key, i) => dependencies.get(key) !== found[i])) {
    throw nodeError(TypeError, 'ERR_MODULE_LINK_MISMATCH', 'Equal requests must be linked to the same module');
  }
  state.dependencies = dependencies;
}

/** Asks the linker once for each request of one module. @param {State} state @param {Function} linker */
async function findDependencies(state, linker) {
  /** @param {Request} request */
  async function find({ specifier, attributes }) {
    const found = offered(await linker(specifier, state.owner, { attributes, assert: attributes }), state);
    if (statusOf(found) !== 'errored') return found;
    throw linkFailure(`request for '${specifier}' resolved to an errored module`, { cause: errorOf(found) });
  }
  const found = await Promise.all(state.requests.map(find));
  setDependencies(state, found);
  return found;
}

/** Other links may be under way in the same modules, and share their answers. @param {State} root @param {Function} linker */
async function linkGraph(root, linker) {
  /** @type {Set<State>} */
  const seen = new Set();
  /** @param {State} state */
  async function visit(state) {
    if (seen.has(state) || native.moduleStatus(state.handle) !== 0) return;
    seen.add(state);
    state.status ??= 'linking';
    try {
      const found = await (state.dependencies?.values() ?? (state.finding ??= findDependencies(state, linker)));
      await Promise.all([...found].map(visit));
    } catch (error) {
      Object.assign(state, { status: 'errored', error });
      throw error;
    }
  }
  try {
    await visit(root);
  } finally {
    for (const state of seen) if (state.status === 'linking') state.status = undefined;
  }
  native.instantiate(root.handle, homeOf(root)?.global);
}

class Module {
  constructor() {
    if (new.target === Module) throw new TypeError('Module is not a constructor');
  }

  get identifier() {
    return stateOf(this).identifier;
  }

  get context() {
    return stateOf(this).sandbox;
  }

  get namespace() {
    return native.moduleNamespace(stateOf(this).handle);
  }

  get status() {
    return statusOf(stateOf(this));
  }

  get error() {
    if (statusOf(stateOf(this)) !== 'errored') throw wrongStatus('must be errored');
    return errorOf(stateOf(this));
  }

  /** @param {Function} linker */
  async link(linker) {
    const status = statusOf(stateOf(this));
    checkType(linker, 'function', 'linker');
    if (status === 'linked') throw nodeError(Error, 'ERR_VM_MODULE_ALREADY_LINKED', 'Module has already been linked');
    if (status !== 'unlinked') throw wrongStatus('must be unlinked');
    await linkGraph(stateOf(this), linker);
  }

  /** Not `async`: the promise is settled already if the module has no top-level await. @param {object} [options] */
  evaluate(options = {}) {
    try {
      const [state, limits] = [stateOf(this), readRunOptions(options)];
      if (native.moduleStatus(state.handle) === 0 || statusOf(state) === 'evaluating') {
        throw wrongStatus('must be one of linked, evaluated, or errored');
      }
      const home = homeOf(state);
      return runIn(home, limits, () => {
        const finished = native.evaluate(state.handle, home?.global);
        // Awaiting a promise of a context with its own queue would wait for that queue to run again.
        return home?.hasOwnQueue ? native.follow(finished, home.global) : finished;
      });
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** @param {number} depth @param {object} options */
  [Symbol.for('nodejs.util.inspect.custom')](depth, options) {
    const { identifier, sandbox: context } = stateOf(this);
    const { name } = this.constructor;
    if (depth < 0) return `[${name}]`;
    return `${name} ${require('base/inspect').inspect({ status: this.status, identifier, context }, { ...options, depth })}`;
  }
}

class SourceTextModule extends Module {
  #text;
  /** @type {readonly string[] | undefined} */
  #specifiers;

  /** @param {string} text @param {Record<string, any>} [options] */
  constructor(text, options = {}) {
    super();
    checkType(text, 'string', 'sourceText');
    const place = readPlace(options);
    const { lineOffset, columnOffset, cachedData } = readCompileOptions(options);
    const { initializeImportMeta: callback, importModuleDynamically: importer } = options;
    checkOptional(callback, 'function', 'options.initializeImportMeta');
    // `import.meta` may first be read when only a function of the module is left, so its code must keep this alive.
    const id = callback && typeof importer !== 'function' ? Symbol('module') : idFor(importer);
    const origin = /** @type {const} */ ([place.identifier, lineOffset, columnOffset, id, homeOf(place)?.global]);
    const [handle, isRejected] = native.compileModule(
      text,
      ...origin,
      cachedData,
      cachedData && subjectOf('module', text),
    );
    if (cachedData && isRejected)
      throw nodeError(Error, 'ERR_VM_MODULE_CACHED_DATA_REJECTED', 'cachedData buffer was rejected');
    const requests = native.moduleRequests(handle).map(([specifier, pairs]) => {
      const attributes = Object.freeze(toAttributes(pairs));
      return /** @type {Request} */ (Object.freeze({ __proto__: null, specifier, attributes, phase: 'evaluation' }));
    });
    remember({ owner: this, handle, ...place, requests: Object.freeze(requests), callback });
    setImporter(id, importer, this);
    this.#text = text;
  }

  get moduleRequests() {
    return stateOf(this).requests;
  }

  get dependencySpecifiers() {
    const { requests } = stateOf(this);
    return (this.#specifiers ??= Object.freeze(requests.map(({ specifier }) => specifier)));
  }

  /** @param {Module[]} modules one for each of `moduleRequests` */
  linkRequests(modules) {
    const state = stateOf(this);
    if (statusOf(state) !== 'unlinked') throw wrongStatus('must be unlinked');
    if (!Array.isArray(modules)) throw invalidType('modules', 'an instance of Array', modules);
    const found = Array.from(modules, (module) => offered(module, state));
    if (found.length !== state.requests.length) {
      throw nodeError(
        TypeError,
        'ERR_MODULE_LINK_MISMATCH',
        `Expected ${state.requests.length} modules, one for each request`,
      );
    }
    setDependencies(state, found);
  }

  instantiate() {
    const state = stateOf(this);
    native.instantiate(state.handle, homeOf(state)?.global);
  }

  hasAsyncGraph() {
    const { handle } = stateOf(this);
    if (native.moduleStatus(handle) < 2) throw wrongStatus('must be instantiated');
    return native.hasAsyncGraph(handle);
  }

  hasTopLevelAwait() {
    return native.hasTopLevelAwait(stateOf(this).handle);
  }

  createCachedData() {
    const { handle } = stateOf(this);
    if (native.moduleStatus(handle) <= 2) return createCache(handle, subjectOf('module', this.#text));
    const message = 'Cached data cannot be created for a module which has been evaluated';
    throw nodeError(Error, 'ERR_VM_MODULE_CANNOT_CREATE_CACHED_DATA', message);
  }
}

class SyntheticModule extends Module {
  /** @param {string[]} names @param {Function} callback @param {Record<string, any>} [options] */
  constructor(names, callback, options = {}) {
    super();
    const copy = Array.isArray(names) ? [...names] : undefined;
    if (!copy?.every((name) => typeof name === 'string'))
      throw invalidType('exportNames', 'an Array of unique strings', names);
    const seen = new Set();
    for (const name of copy) {
      if (seen.has(name)) throw require('base/errors').invalidValue(`exportNames.${name}`, name, 'is duplicated');
      seen.add(name);
    }
    checkType(callback, 'function', 'evaluateCallback');
    const place = readPlace(options);
    const handle = native.createSynthetic(place.identifier, copy, homeOf(place)?.global);
    remember({ owner: this, handle, ...place, requests: [], callback });
    native.instantiate(handle, homeOf(place)?.global);
  }

  /** It imports nothing, and so is linked from the start. */
  async link() {}

  /** @param {string} name @param {unknown} value */
  setExport(name, value) {
    const { handle } = stateOf(this);
    checkType(name, 'string', 'name');
    native.setExport(handle, name, value);
  }
}

/** @param {object} handle @param {string} specifier @param {string[]} pairs */
function dependencyOf(handle, specifier, pairs) {
  const state = byHandle.get(handle);
  const found = state?.dependencies?.get(keyOf(specifier, toAttributes(pairs)));
  // V8 aborts if it links to a module that is running.
  if (found && statusOf(found) === 'evaluating') throw linkFailure(`request for '${specifier}' is still evaluating`);
  if (found) return found.handle;
  throw linkFailure(
    `request for '${specifier}' can not be resolved on module '${state?.identifier}' that is not linked`,
  );
}

/** @param {object} handle */
function evaluateSynthetic(handle) {
  const state = byHandle.get(handle);
  state?.callback?.call(state.owner);
}

/** @param {object} handle @param {object} meta */
function initializeMeta(handle, meta) {
  const { callback, owner } = byHandle.get(handle) ?? {};
  callback?.(meta, owner);
}

/** For what `importModuleDynamically` has given. @param {unknown} value */
function namespaceOf(value) {
  const state = offered(value);
  if (statusOf(state) === 'errored') throw errorOf(state);
  return native.moduleNamespace(state.handle);
}

module.exports = {
  Module,
  SourceTextModule,
  SyntheticModule,
  dependencyOf,
  evaluateSynthetic,
  initializeMeta,
  namespaceOf,
};
