// `require` and `module`. Finding, reading and compiling files is native, and shared by every agent.

const { loaded } = require('core/require');

const native = binding('commonjs');

/** @param {string} filename */
const directoryOf = (filename) => filename.slice(0, filename.lastIndexOf('/')) || '/';

/** @param {unknown} request */
function checkRequest(request, name = 'id') {
  if (typeof request === 'string' && request !== '') return;
  const { checkType, invalidValue } = require('base/errors');
  checkType(request, 'string', name);
  throw invalidValue(name, request, 'must be a non-empty string');
}

/** @type {Module | undefined} */
let mainModule;

/**
 * Present while `registerHooks` has any.
 * @type {{
 *   resolveRequire(request: string, parent: unknown, options?: { paths?: string[] }): string,
 *   loadRequire(filename: string): [format?: string, text?: string],
 * } | undefined}
 */
let hooks;

/** @param {typeof hooks} present */
const setHooks = (present) => void (hooks = present);

const OPENING = '(function (exports, require, module, __filename, __dirname) { ';
const CLOSING = '\n});';

/** What `Module._initPaths` has found. The resolver itself knows `NODE_PATH` as the process got it. @type {string[]} */
let addedFolders = [];

/** The underscored members are not documented by Node, but tools call and replace them. */
class Module {
  /** @type {Record<string, Module | undefined>} */
  static _cache = Object.create(null);

  /** @type {Record<string, (module: Module, filename: string) => void>} */
  static _extensions = Object.assign(Object.create(null), { '.js': runFile, '.json': runFile, '.node': runAddon });

  static wrapper = [OPENING, CLOSING];

  /** @type {string[]} */
  static globalPaths = [];

  /** @type {Module | null | undefined} */
  #parent;

  /** @param {string} [id] @param {Module | null} [parent] */
  constructor(id = '', parent = undefined) {
    this.id = id;
    this.path = id.includes('/') ? directoryOf(id) : '.';
    /** @type {unknown} */
    this.exports = {};
    /** @type {string | null} */
    this.filename = null;
    this.loaded = false;
    /** @type {Module[]} */
    this.children = [];
    /** @type {string[]} */
    this.paths = [];
    this.#parent = parent;
    parent?.children?.push(this);
  }

  get parent() {
    return this.#parent;
  }

  set parent(parent) {
    this.#parent = parent;
  }

  /** @param {string} request */
  require(request) {
    checkRequest(request);
    return Module._load(request, this);
  }

  /** @param {string} filename */
  load(filename) {
    this.filename = filename;
    this.paths = Module._nodeModulePaths(directoryOf(filename));
    loaderOf(filename)(this, filename);
    this.loaded = true;
  }

  /** @param {string} text @param {string} filename */
  _compile(text, filename) {
    if (hasUsualWrapper()) return runBody(this, native.compileText(text, filename), filename);
    const importModuleDynamically = require('node/vm').constants.USE_MAIN_CONTEXT_DEFAULT_LOADER;
    const wrapped = Module.wrap(text.replace(/^\ufeff?#!/, '//'));
    return runBody(
      this,
      /** @type {Function} */ (require('node/vm').runInThisContext(wrapped, { filename, importModuleDynamically })),
      filename,
    );
  }

  /** @param {string} text */
  static wrap(text) {
    return Module.wrapper[0] + text + Module.wrapper[1];
  }

  /** Runs a script as the main one. Loaders call it after changing `process.argv`. @param {string} [path] */
  static runMain(path = require('node/process').argv[1]) {
    mainModule = undefined;
    hasBegunMain = true;
    binding('modules').runEntry(native.toPath(path));
  }

  /** Programs call it after they have set `NODE_PATH`. */
  static _initPaths() {
    addedFolders = require('node/internal/modules/tools').globalFolders();
    Module.globalPaths = [...addedFolders];
  }

  /** @param {string} request @param {Module | null} [parent] */
  static _resolveLookupPaths(request, parent) {
    if (native.builtinUrl(request)) return null;
    if (/^\.\.?(\/|$)/.test(request)) return [parent?.filename ? directoryOf(parent.filename) : '.'];
    return [...(parent?.paths ?? []), ...require('node/internal/modules/tools').globalFolders()];
  }

  /** @param {string} request @param {Module | null} [parent] @returns {unknown} */
  static _load(request, parent) {
    const found = hooks ? hooks.resolveRequire(request, parent) : Module._resolveFilename(request, parent);
    if (found.startsWith('/') || (hooks && !native.builtinUrl(found))) return loadOnce(found, parent).exports;
    // Mocking tools put a built-in's stand-in in the cache. The `node:` prefix always gives the real one.
    const standIn = found.startsWith('node:') ? undefined : Module._cache[found];
    if (standIn) return standIn.exports;
    return native.loadBuiltin(native.builtinUrl(found) ?? found);
  }

  /**
   * @param {string} request
   * @param {Module | null} [parent]
   * @param {boolean} [_isMain]
   * @param {{ paths?: string[] }} [options]
   * @returns {string}
   */
  static _resolveFilename(request, parent, _isMain, options) {
    if (native.builtinUrl(request)) return request;
    const isFromTypeScript = /\.([cm]?ts|[jt]sx)$/.test(parent?.filename ?? '');
    const mayBeAlias = isFromTypeScript && !/^[./]/.test(request) && !options?.paths;
    const aliased = mayBeAlias && binding('loader').resolveAlias(request, `${parent?.filename}`);
    if (aliased) return aliased;
    const own = parent?.filename ? directoryOf(parent.filename) : native.toPath('.');
    const extensions = isFromTypeScript
      ? toNativeList([...Object.keys(Module._extensions), '.ts', '.tsx', '.jsx'])
      : customExtensions();
    if (options?.paths === undefined)
      return native.resolve(request, own, extensions, customFolders(request, parent, own));
    const { invalidValue } = require('base/errors');
    if (!Array.isArray(options.paths)) throw invalidValue('options.paths', options.paths);
    const directories = options.paths.map((path) => native.toPath(path));
    for (const directory of directories.slice(0, -1)) {
      try {
        return native.resolve(request, directory, extensions, foldersFrom(directory));
      } catch (error) {
        if (/** @type {{ code?: string }} */ (error).code !== 'MODULE_NOT_FOUND') throw error;
      }
    }
    const last = directories.at(-1);
    return native.resolve(request, last ?? own, extensions, last ? foldersFrom(last) : '');
  }

  /** @param {string} directory */
  static _nodeModulePaths(directory) {
    const paths = [];
    for (let at = directory; at.lastIndexOf('/') >= 0 && at !== '/'; at = directoryOf(at)) {
      if (!at.endsWith('/node_modules')) paths.push(`${at}/node_modules`);
    }
    paths.push('/node_modules');
    return paths;
  }
}

const compileText = Module.prototype._compile;
const { _nodeModulePaths: nodeModulePaths, wrap, runMain: runAsMain } = Module;
let hasBegunMain = false;

/** Tools such as rewire change the text around a module. */
const hasUsualWrapper = () => Module.wrap === wrap && Module.wrapper[0] === OPENING && Module.wrapper[1] === CLOSING;

/** @param {string[]} items */
const toNativeList = (items) => items.map((item) => `${item}\0`).join('');

/** The resolver would also look in `node_modules/node_modules`. @param {string} directory */
const foldersFrom = (directory) =>
  directory.endsWith('/node_modules') ? toNativeList(nodeModulePaths(directory)) : undefined;

/** The keys of `require.extensions`, if the program has changed them. */
function customExtensions() {
  const keys = Object.keys(Module._extensions);
  const isUsual = keys.length === 3 && keys[0] === '.js' && keys[1] === '.json' && keys[2] === '.node';
  return isUsual ? undefined : toNativeList(keys);
}

/** Resolves with packages from `folders` alone. @param {string} request @param {string} directory @param {string[]} folders */
const search = (request, directory, folders) =>
  native.resolve(request, directory, customExtensions(), toNativeList(folders));

/**
 * `module.paths`, if the program has changed it.
 * @param {string} request
 * @param {Module | null | undefined} parent
 * @param {string} directory
 */
function customFolders(request, parent, directory) {
  const paths = parent?.paths;
  if (!Array.isArray(paths) || /^(\.\.?(\/|$)|\/)/.test(request) || (!parent?.filename && !paths.length))
    return undefined;
  const usual = nodeModulePaths(directory);
  const isUsual =
    addedFolders.length === 0 && paths.length === usual.length && paths.every((path, i) => path === usual[i]);
  return isUsual ? undefined : toNativeList([...paths, ...addedFolders].map((path) => native.toPath(path || '.')));
}

/** The longest extension that has a loader decides, so `.test.js` goes before `.js`. @param {string} filename */
function loaderOf(filename) {
  for (let dot = filename.lastIndexOf('/') + 1; (dot = filename.indexOf('.', dot + 1)) !== -1;) {
    const loader = Module._extensions[filename.slice(dot)];
    if (loader) return loader;
  }
  return Module._extensions['.js'];
}

/** @param {string} filename @param {Module | null} [parent] `null` for the entry script */
function loadOnce(filename, parent) {
  const cached = Module._cache[filename];
  if (cached) {
    if (parent?.children?.includes(cached) === false) parent.children.push(cached);
    return cached;
  }
  const loading = new Module(filename, parent);
  if (parent === null && !mainModule) {
    loading.id = '.';
    mainModule = loading;
    const process = loaded('node/process');
    if (process) process.mainModule = loading;
  }
  Module._cache[filename] = loading;
  // Not a catch: an error that is thrown again would be reported at this line.
  try {
    loading.load(filename);
  } finally {
    if (!loading.loaded) {
      delete Module._cache[filename];
      if (parent?.children) parent.children = parent.children.filter((child) => child !== loading);
    }
  }
  return loading;
}

/** @param {Module} target @param {string} filename */
function runFile(target, filename) {
  const [hookedFormat, text] = hooks?.loadRequire(filename) ?? [];
  if ((target._compile !== compileText || !hasUsualWrapper()) && !/\.(json|node)$/.test(filename)) {
    // A tool that transforms sources has asked to see the text.
    target._compile(text ?? String(require('node/fs').readFileSync(filename, 'utf8')), filename);
    return;
  }
  const { 0: format, 1: content } = native.loadFile(filename, hookedFormat, text);
  if (format === 'commonjs') runBody(target, content, filename);
  else target.exports = format === 'json' ? content : requireModule(content);
}

/** @param {Module} target @param {string} filename */
function runAddon(target, filename) {
  require('node/process').dlopen(target, filename);
}

/** @param {Module} target @param {Function} body @param {string} filename */
function runBody(target, body, filename) {
  return body.call(target.exports, target.exports, requireFor(target), target, filename, directoryOf(filename));
}

/** @param {string} url */
function requireModule(url) {
  const namespace = native.requireModule(url);
  if ('module.exports' in namespace) return namespace['module.exports'];
  if (!('default' in namespace) || '__esModule' in namespace) return namespace;
  // Code that was compiled from ES modules finds a default export only behind this mark.
  const from = `from ${JSON.stringify(url)};`;
  const marked = `export * ${from} export { default } ${from} export const __esModule = true;`;
  return native.requireModule(`data:text/javascript,${encodeURIComponent(marked)}`);
}

/** @param {Module} owner */
function requireFor(owner) {
  /** @param {string} request @param {{ paths?: string[] }} [options] */
  function resolve(request, options) {
    checkRequest(request, 'request');
    if (request.startsWith('node:') && !native.builtinUrl(request)) {
      throw require('base/errors').nodeError(Error, 'MODULE_NOT_FOUND', `Cannot find module '${request}'`);
    }
    if (hooks) return hooks.resolveRequire(request, owner, options);
    return Module._resolveFilename(request, owner, false, options);
  }
  /** @param {string} request */
  resolve.paths = (request) => {
    checkRequest(request, 'request');
    return Module._resolveLookupPaths(request, owner);
  };
  const members = { resolve, main: mainModule, extensions: Module._extensions, cache: Module._cache };
  return Object.assign(/** @param {string} request */ (request) => owner.require(request), members);
}

/** A module that stands at `filename` without having been loaded from it. @param {string} filename */
function moduleAt(filename) {
  const standIn = new Module(filename);
  standIn.filename = filename;
  standIn.paths = Module._nodeModulePaths(standIn.path);
  return standIn;
}

/** Gives a script that has no file what CommonJS gives to one that has. @param {string} name */
function exposeGlobals(name) {
  const owner = moduleAt(name.startsWith('/') ? name : native.toPath('[eval]'));
  const __filename = owner.id.slice(owner.id.lastIndexOf('/') + 1);
  Object.assign(globalThis, { module: owner, exports: owner.exports, require: requireFor(owner) });
  Object.assign(globalThis, { __filename, __dirname: '.' });
}

/** A preloaded script may have replaced `Module.runMain`, to act first. @param {string} filename */
function runMain(filename) {
  if (Module.runMain === runAsMain || hasBegunMain) loadOnce(filename, null);
  else Module.runMain(filename);
}

const getMainModule = () => mainModule;

/** @param {string} filename */
const importFile = (filename) => loadOnce(filename).exports;

/** `import` and `require` give one value for a JSON file. @param {string} filename @param {unknown} parsed */
function shareJson(filename, parsed) {
  const cached = Module._cache[filename];
  if (cached?.loaded) return cached.exports;
  Module._cache[filename] = Object.assign(moduleAt(filename), { exports: parsed, loaded: true });
  return parsed;
}

module.exports = {
  search,
  setHooks,
  shareJson,
  Module,
  requireFor,
  moduleAt,
  exposeGlobals,
  runMain,
  getMainModule,
  importFile,
};
