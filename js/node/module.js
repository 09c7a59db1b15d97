// node:module

const { lazyProperty } = require('core/lazy');
const { loaded } = require('core/require');
const { Module, moduleAt, requireFor } = require('node/internal/modules/commonjs');

const native = binding('commonjs');

/** @param {string | { href: string }} location a file, or a folder with a slash at its end */
function createRequire(location) {
  const text = typeof location === 'string' ? location : location?.href;
  if (typeof text !== 'string' || !(text.startsWith('/') || text.startsWith('file:'))) {
    throw require('base/errors').invalidValue(
      'filename',
      location,
      'must be a file URL object, file URL string, or absolute path string',
    );
  }
  const path = native.toPath(text);
  return requireFor(moduleAt(path.endsWith('/') ? `${path}noop.js` : path));
}

const compileCacheStatus = { FAILED: 0, ENABLED: 1, ALREADY_ENABLED: 2, DISABLED: 3 };

/** The cache is on from the start or not at all, so as in Node a later folder is not used. @param {unknown} [options] */
function enableCompileCache(options) {
  const wanted = typeof options === 'object' && options !== null ? Reflect.get(options, 'directory') : options;
  if (wanted !== undefined) require('base/errors').checkType(wanted, 'string', 'cacheDir');
  const directory = binding('compileCache').folder();
  if (directory !== undefined) return { status: compileCacheStatus.ALREADY_ENABLED, directory };
  const message = 'The cache is turned off, has no private folder, or is not used under a debugger or coverage';
  return { status: compileCacheStatus.DISABLED, message };
}

const hookThread = () => require('node/internal/modules/hook-thread');
const tools = () => require('node/internal/modules/tools');
const usesSourceMaps = () => Boolean(loaded('base/stack-trace')?.usesOrigins());

module.exports = Object.assign(Module, {
  Module,
  createRequire,
  /** Packages that forget a module also clear it from here. Nothing is ever put in. */
  _pathCache: Object.create(null),
  /** @type {ReturnType<typeof tools>['findPath']} */
  _findPath: (request, folders) => tools().findPath(request, folders),
  /** Requires each from the current folder, as `--require` does. @param {unknown} requests */
  _preloadModules(requests) {
    if (Array.isArray(requests)) for (const request of requests) moduleAt(native.toPath('[preload]')).require(request);
  },
  builtinModules: native.builtinNames().split(' '),
  isBuiltin: (/** @type {unknown} */ name) => typeof name === 'string' && native.builtinUrl(name) !== undefined,
  syncBuiltinESMExports: () => native.refreshBuiltins(),
  constants: { compileCacheStatus },
  enableCompileCache,
  getCompileCacheDir: () => binding('compileCache').folder(),
  flushCompileCache: () => binding('compileCache').flush(),
  findSourceMap: (/** @type {string} */ path) =>
    usesSourceMaps() ? require('node/internal/process/source-maps').mapOf(path) : undefined,
  getSourceMapsSupport: () => ({ enabled: usesSourceMaps(), nodeModules: usesSourceMaps(), generatedCode: false }),
  /** @type {ReturnType<typeof tools>['setSourceMapsSupport']} */
  setSourceMapsSupport: (isOn, options) => tools().setSourceMapsSupport(isOn, options),
  /** @type {ReturnType<typeof tools>['findPackageJSON']} */
  findPackageJSON: (specifier, base) => tools().findPackageJSON(specifier, base),
  /** @type {ReturnType<typeof tools>['stripTypeScriptTypes']} */
  stripTypeScriptTypes: (code, options) => tools().stripTypeScriptTypes(code, options),
  /** @param {string | { href: string }} specifier @param {unknown} [parent] @param {unknown} [options] */
  register: (specifier, parent, options) => hookThread().register(specifier, parent, options),
  registerHooks: (/** @type {object} */ hooks) => require('node/internal/modules/hooks').registerHooks(hooks),
});

// How the thread of `register` finds its part.
Object.defineProperty(Module, Symbol.for('heddle.serveHooks'), { value: () => hookThread().serve() });
lazyProperty(Module, 'globalPaths', () => tools().globalFolders());
lazyProperty(Module, 'SourceMap', () => require('node/internal/modules/source-map').SourceMap);
// A class's own methods are not enumerable, and `import` would not find them.
for (const name of [
  'runMain',
  'wrap',
  '_initPaths',
  '_load',
  '_nodeModulePaths',
  '_resolveFilename',
  '_resolveLookupPaths',
])
  Object.defineProperty(Module, name, { enumerable: true });
