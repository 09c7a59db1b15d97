// The modules of a k6 script, as far as all users of a worker share them: where they are, and their compiled code.

const { MODULES } = require('heddle/k6/modules');
const { PlanError } = require('heddle/load/option-values');

const factories = binding('factories');

/** A script that uses one of these, and does not declare it, was written for k6. */
const K6_GLOBALS = ['__ENV', '__VU', '__ITER', 'open'];

/** @param {string} specifier */
const isK6Specifier = (specifier) => specifier === 'k6' || specifier.startsWith('k6/');
/** @param {string} url */
const isRemote = (url) => /^https?:/.test(url);
/** @param {string} url */
const isInPackage = (url) => url.includes('/node_modules/');

/** @type {Map<string, ModuleRecord>} */
const records = new Map();
/** Of the modules that are no files. @type {Map<string, string>} */
const texts = new Map();

class ModuleRecord {
  /** @type {ModuleOutline | undefined} */
  outline;
  /** @type {Function | undefined} */
  #factory;
  /** @type {ModuleRecord[] | undefined} */
  #dependencies;
  /** @type {Map<string, ModuleRecord>} */
  #required = new Map();

  /** @param {string} url */
  constructor(url) {
    this.url = url;
    /** @type {ModuleOutline['kind'] | 'k6' | 'built-in' | 'addon' | 'json'} */
    this.kind = 'built-in';
    if (MODULES.has(url)) this.kind = 'k6';
    else if (url.endsWith('.json')) this.kind = 'json';
    else if (url.endsWith('.node')) this.kind = 'addon';
    else if (url.startsWith('file:') || url.startsWith('data:') || isRemote(url)) {
      this.outline = JSON.parse(factories.outline(url, url.startsWith('file:') ? texts.get(url) : this.text));
      this.kind = /** @type {ModuleOutline} */ (this.outline).kind;
    }
    this.exportIndexes = new Map(this.outline?.exports.map((name, index) => [name, index]));
  }

  get text() {
    if (!texts.has(this.url)) {
      if (isRemote(this.url)) throw new Error(`Cannot require ${this.url}: a URL must be given as a literal`);
      texts.set(this.url, binding('loader').read(this.url, false)[0]);
    }
    return /** @type {string} */ (texts.get(this.url));
  }

  get factory() {
    if (this.#factory === undefined) {
      const outline = /** @type {ModuleOutline} */ (this.outline);
      require('heddle/k6/globals').forwardGlobalsOf(outline, this.kind === 'commonjs' && isInPackage(this.url));
      if (!isInPackage(this.url) && !isRemote(this.url))
        require('heddle/k6/patches').separateAssignedIn(
          texts.get(this.url) ?? binding('loader').read(this.url, false)[0],
        );
      this.#factory = factories.compile(this.url, texts.get(this.url));
    }
    return this.#factory;
  }

  /** By request. */
  get dependencies() {
    return (this.#dependencies ??= this.outline?.requests.map((it) => recordOf(this.resolve(it, false))) ?? []);
  }

  /** @param {string} specifier */
  required(specifier) {
    let record = this.#required.get(specifier);
    if (record === undefined) this.#required.set(specifier, (record = recordOf(this.resolve(specifier, true))));
    return record;
  }

  /** Gives a URL, or the name of one of k6's modules. @param {string} specifier @param {boolean} isRequired */
  resolve(specifier, isRequired) {
    if (isK6Specifier(specifier)) {
      const refusal = require('heddle/k6/refusals').refusalOf(specifier);
      if (refusal !== undefined) throw new PlanError(refusal);
      return specifier;
    }
    if (isRemote(specifier) || isRemote(this.url)) {
      const url = /^(?:\.{0,2}\/|https?:)/.test(specifier) && require('web/url').URL.parse(specifier, this.url);
      if (!url) throw new Error(`${this.url} imports ${specifier}, but may import only URLs and the modules of k6`);
      return url.href;
    }
    const commonjs = binding('commonjs');
    if (!isRequired || specifier.startsWith('file:')) return binding('loader').resolve(specifier, this.url);
    const found = commonjs.resolve(specifier, require('node/path').dirname(commonjs.toPath(this.url)));
    return found.startsWith('/') ? require('node/url').pathToFileURL(found).href : found;
  }
}

/** @param {string} url @returns {ModuleRecord} */
function recordOf(url) {
  let record = records.get(url);
  if (record === undefined) records.set(url, (record = new ModuleRecord(url)));
  return record;
}

/** @param {string} url @param {string | null} source if it came on standard input */
function entryOf(url, source) {
  if (source === null) return recordOf(binding('loader').resolve(url, url));
  texts.set(url, source);
  return recordOf(url);
}

/** Whether the script at `url` was written for k6. Of a package, only the first file is looked at. @param {string} url */
function isK6Script(url) {
  /** @type {Set<ModuleRecord>} */
  const seen = new Set();
  /** What cannot be loaded is reported when the script runs. @param {() => ModuleRecord} find */
  function visit(find) {
    try {
      seen.add(find());
    } catch {}
  }
  visit(() => entryOf(url, null));
  let usesGlobals = false;
  for (const record of seen) {
    if (record.outline === undefined) continue;
    const { requests, required, globals } = record.outline;
    const specifiers = [...requests, ...required];
    if (specifiers.some(isK6Specifier) || requests.some(isRemote)) return true;
    if (specifiers.includes('heddle/load')) return false;
    if (isInPackage(record.url)) continue;
    usesGlobals ||= K6_GLOBALS.some((name) => globals.includes(name));
    for (const specifier of requests) visit(() => recordOf(record.resolve(specifier, false)));
    for (const specifier of required) visit(() => record.required(specifier));
  }
  return usesGlobals;
}

/**
 * Finds all that the script imports, and downloads what is remote. Resolves to whether any of it uses heddle's own
 * asynchronous APIs.
 * @param {ModuleRecord} entry
 */
async function loadGraph(entry) {
  const seen = new Set([entry]);
  let usesHost = false;
  /** @param {string} url */
  async function visit(url) {
    if (isRemote(url) && !texts.has(url)) texts.set(url, await require('heddle/k6/remote-modules').fetchModule(url));
    seen.add(recordOf(url));
  }
  for (const record of seen) {
    const { requests = [], required = [], globals = [] } = record.outline ?? {};
    usesHost ||= record.kind === 'built-in' || globals.includes('fetch') || isInPackage(record.url);
    for (const specifier of requests) await visit(record.resolve(specifier, false));
    for (const specifier of isInPackage(record.url) ? [] : required) {
      try {
        await visit(record.resolve(specifier, true));
      } catch (/** @type {any} */ error) {
        // A bundle has calls of `require` that it never makes. Those that it does make fail then.
        if (error instanceof PlanError || (isRemote(specifier) && error.loadFailed)) throw error;
      }
    }
  }
  return usesHost;
}

module.exports = { ModuleRecord, entryOf, isInPackage, isK6Script, loadGraph, recordOf };
