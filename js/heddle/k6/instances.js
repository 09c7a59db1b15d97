// One user's instances of the script's modules, linked and evaluated as ES modules and CommonJS are.
// natives/modules/src/factory/rewrite.rs shows the functions that make them.

const { currentGlobal } = require('heddle/k6/globals');
const { isInPackage, recordOf } = require('heddle/k6/graph');
const { MODULES } = require('heddle/k6/modules');
const { runningUser } = require('heddle/k6/event-loop');
const { onlyInInit } = require('heddle/k6/open');
const { currentK6User } = require('heddle/k6/user');

// A script may put a polyfill in its place.
const { Promise } = globalThis;

/** @typedef {import('heddle/k6/graph').ModuleRecord} ModuleRecord */
/** @typedef {() => any} Getter */

/** Keeps getters as they are, and the class of an object that has one. @param {any} object */
function copyOf(object) {
  if (typeof object !== 'object') return object;
  let isPlain = plainObjects.get(object);
  if (isPlain === undefined) {
    const hasGetter = Object.values(Object.getOwnPropertyDescriptors(object)).some(({ get }) => get !== undefined);
    plainObjects.set(object, (isPlain = !hasGetter && Object.getPrototypeOf(object) === Object.prototype));
  }
  return isPlain
    ? { ...object }
    : Object.create(Object.getPrototypeOf(object), Object.getOwnPropertyDescriptors(object));
}
/** @type {Map<object, boolean>} */
const plainObjects = new Map();

/** The rewritten code of a module calls this its host. */
class Instance {
  /** @type {'new' | 'linked' | 'evaluating' | 'evaluated' | 'failed'} */
  status = 'new';
  /** @type {unknown} */
  error;
  /** Of an ES module: one for each of its own exports. @type {Getter[]} */
  #getters = [];
  /** Of an ES module: runs its top level. @type {(() => unknown) | undefined} */
  #body;
  /** @type {((imports: unknown[]) => void) | undefined} */
  #bind;
  /** Of any other kind. @type {{ exports: any } | undefined} */
  #module;
  /** @type {any} */
  #default;
  /** @type {Record<string, any> | undefined} */
  #namespace;
  /** @type {object | undefined} */
  #meta;
  #all;

  /** @param {Instances} all @param {ModuleRecord} record */
  constructor(all, record) {
    this.#all = all;
    this.record = record;
  }

  get global() {
    return currentGlobal();
  }

  get meta() {
    const { url } = this.record;
    const resolve = (/** @type {string} */ specifier) =>
      /^k6(?:\/|$)/.test(specifier) ? specifier : new (require('web/url').URL)(specifier, url).href;
    return (this.#meta ??= { url, resolve });
  }

  /** @param {string} specifier */
  async import(specifier) {
    const instance = this.#all.link(recordOf(this.record.resolve(`${specifier}`, false)));
    await this.#all.evaluateAsync(instance);
    return instance.namespace;
  }

  /** What follows an `await` must run on the user's fiber, even if the host settles the promise. @param {any} value */
  awaited(value) {
    const user = this.#all.usesHost && value instanceof Promise ? runningUser() : undefined;
    return user === undefined ? value : user.adopt(value);
  }

  /** For a module with a top-level `await`. @param {Getter[]} getters */
  link(getters) {
    this.#getters = getters;
    return new Promise((resolve) => (this.#bind = resolve));
  }

  /** @param {string} specifier */
  #require(specifier) {
    // Packages load parts of themselves on first use.
    if (!currentK6User().isInInit && !isInPackage(this.record.url)) throw onlyInInit('require');
    const instance = this.#all.link(this.record.required(`${specifier}`));
    this.#all.evaluate(instance);
    if (instance.record.kind === 'k6') return instance.#default;
    return instance.#module === undefined ? instance.namespace : instance.#module.exports;
  }

  /** Makes its variables and hoisted functions, and runs none of its code. */
  instantiate() {
    const { kind, url } = this.record;
    const load = (/** @type {string} */ specifier) => this.#require(specifier);
    if (kind === 'module') {
      const steps = this.record.factory(this, load)();
      this.#getters = steps.next().value;
      this.#bind = (imports) => steps.next(imports);
      this.#body = () => void steps.next();
    } else if (kind === 'async') {
      const end = this.record.factory(this, load)();
      this.#body = () => (this.#bind?.(this.#imports()), end);
    } else if (kind === 'commonjs') {
      const module = (this.#module = { exports: {} });
      const filename = url.startsWith('file:') ? binding('commonjs').toPath(url) : url;
      const body = this.record.factory(this, load, module.exports, module, filename, filename.replace(/\/[^/]*$/, ''));
      this.#body = () => void body.call(module.exports);
    } else if (kind === 'k6') {
      const exports = require(/** @type {any} */ (MODULES.get(url)));
      this.#module = { exports };
      this.#default = copyOf(exports.default ?? exports);
    } else if (kind === 'json') {
      this.#module = { exports: (this.#default = JSON.parse(this.record.text)) };
    } else {
      const { loadBuiltin, toPath } = binding('commonjs');
      const exports = kind === 'addon' ? require('node/module').createRequire(url)(toPath(url)) : loadBuiltin(url);
      this.#module = { exports: (this.#default = exports) };
    }
  }

  /** Call this once all that it imports has been instantiated. */
  bind() {
    if (this.record.kind === 'module') this.#bind?.(this.#imports());
  }

  /** Gives a promise if it has a top-level `await`. */
  runBody() {
    const body = this.#body;
    this.#body = undefined;
    const result = body?.();
    this.#bind = undefined;
    return result;
  }

  /** @param {number} request */
  #dependency(request) {
    return this.#all.of(this.record.dependencies[request]);
  }

  #imports() {
    const { imports, requests } = /** @type {ModuleOutline} */ (this.record.outline);
    return imports.map(([request, name, isLive]) => {
      const from = this.#dependency(request);
      if (name === null) return from.namespace;
      const getter = from.getterOf(name);
      if (getter !== undefined) return isLive ? getter : getter();
      const problem = `${this.record.url} imports ${name} from '${requests[request]}', which does not export it`;
      throw Object.assign(new SyntaxError(problem), { loadFailed: true });
    });
  }

  /** @param {string} name @param {Instance[]} path the modules whose `export ... from` led here @returns {Getter | undefined} */
  getterOf(name, path = []) {
    const module = this.#module;
    if (module !== undefined) {
      if (name === 'default') return () => this.#default ?? module.exports?.default ?? module.exports;
      return () => module.exports?.[name];
    }
    const index = this.record.exportIndexes.get(name);
    if (index !== undefined) return this.#getters[index];
    const { reexports, stars } = /** @type {ModuleOutline} */ (this.record.outline);
    if (path.filter((it) => it === this).length > reexports.length) return undefined;
    const [, request, imported] = reexports.find(([exported]) => exported === name) ?? [];
    if (request !== undefined) {
      const from = this.#dependency(request);
      return typeof imported === 'string' ? from.getterOf(imported, [...path, this]) : () => from.namespace;
    }
    if (name === 'default' || path.includes(this)) return undefined;
    const sources = stars.map((star) => this.#dependency(star));
    for (const from of sources) {
      const getter = from.#module === undefined ? from.getterOf(name, [...path, this]) : undefined;
      if (getter !== undefined) return getter;
    }
    // What CommonJS exports is known only once it has run.
    const others = sources.filter((from) => from.#module !== undefined);
    if (others.length === 0) return undefined;
    return () => others.map((from) => from.#module?.exports?.[name]).find((value) => value !== undefined);
  }

  /** @param {Set<Instance>} seen @returns {string[]} */
  #names(seen) {
    if (this.#module !== undefined) return Object.keys(Object(this.#module.exports));
    if (seen.has(this)) return [];
    seen.add(this);
    const { exports, reexports, stars } = /** @type {ModuleOutline} */ (this.record.outline);
    const starred = stars.flatMap((star) => this.#dependency(star).#names(seen)).filter((name) => name !== 'default');
    return [...exports, ...reexports.map(([name]) => name), ...starred];
  }

  get namespace() {
    if (this.#namespace === undefined) {
      this.#namespace = Object.create(null, { [Symbol.toStringTag]: { value: 'Module' } });
      this.fillNamespace();
    }
    return /** @type {Record<string, any>} */ (this.#namespace);
  }

  /** Call this again after it has run, when the names of CommonJS are known. */
  fillNamespace() {
    const namespace = this.#namespace;
    if (namespace === undefined) return;
    for (const name of this.#names(new Set()).sort()) {
      if (!(name in namespace)) Object.defineProperty(namespace, name, { get: this.getterOf(name), enumerable: true });
    }
    // Code that was compiled to CommonJS looks for the second before it takes `default`.
    const [name, get] = this.#module ? ['default', this.getterOf('default')] : ['__esModule', () => true];
    if (!(name in namespace)) Object.defineProperty(namespace, name, { get });
  }

  /** One of the script's own exports. @param {string} name */
  read(name) {
    if (this.#module === undefined) return this.getterOf(name)?.();
    const { exports } = this.#module;
    return name === 'default' && typeof exports === 'function' ? (exports.default ?? exports) : exports?.[name];
  }
}

class Instances {
  /** @type {Map<ModuleRecord, Instance>} */
  #byRecord = new Map();

  /** @param {ModuleRecord} entry @param {boolean} usesHost whether the script may await the host's promises */
  constructor(entry, usesHost) {
    this.usesHost = usesHost;
    /** Of the innermost file whose top level is running, or else of the entry. */
    this.fileUrl = entry.url;
    this.entry = this.link(entry);
  }

  /** @param {ModuleRecord} record */
  of(record) {
    let instance = this.#byRecord.get(record);
    if (instance === undefined) this.#byRecord.set(record, (instance = new Instance(this, record)));
    return instance;
  }

  /** @param {ModuleRecord} record */
  link(record) {
    const root = this.of(record);
    if (root.status !== 'new') return root;
    const fresh = new Set([root]);
    for (const instance of fresh) {
      for (const dependency of instance.record.dependencies)
        if (this.of(dependency).status === 'new') fresh.add(this.of(dependency));
    }
    for (const instance of fresh) instance.instantiate();
    for (const instance of fresh) instance.bind();
    for (const instance of fresh) instance.status = 'linked';
    return root;
  }

  /** It and all that it imports, each after its own imports. @param {Instance} instance @param {Instance[]} order */
  #orderOf(instance, order = [], seen = new Set()) {
    if (seen.has(instance) || instance.status === 'evaluated' || instance.status === 'evaluating') return order;
    seen.add(instance);
    for (const dependency of instance.record.dependencies) this.#orderOf(this.of(dependency), order, seen);
    order.push(instance);
    return order;
  }

  /** Gives a promise if it has a top-level `await`. @param {Instance} instance */
  #run(instance) {
    if (instance.status === 'failed') throw instance.error;
    if (instance.status !== 'linked') return undefined;
    const [{ url }, outer] = [instance.record, this.fileUrl];
    const succeed = () => {
      this.fileUrl = outer;
      instance.status = 'evaluated';
      instance.fillNamespace();
    };
    const fail = (/** @type {unknown} */ error) => {
      this.fileUrl = outer;
      Object.assign(instance, { status: 'failed', error });
      throw error;
    };
    instance.status = 'evaluating';
    if (url.startsWith('file:')) this.fileUrl = url;
    try {
      const end = instance.runBody();
      return end instanceof Promise ? end.then(succeed, fail) : succeed();
    } catch (error) {
      return fail(error);
    }
  }

  /** @param {Instance} instance */
  evaluate(instance) {
    if (instance.status === 'evaluated') return;
    const order = this.#orderOf(instance);
    if (order.some(({ record }) => record.kind === 'async'))
      throw new Error(`Cannot require ${instance.record.url}: it uses a top-level await, so import it`);
    for (const next of order) this.#run(next);
  }

  /** @param {Instance} instance */
  async evaluateAsync(instance) {
    for (const next of this.#orderOf(instance)) {
      const end = this.#run(next);
      if (end !== undefined) await end;
    }
  }
}

module.exports = { Instances };
