// node:module

const { Module, moduleAt, requireFor } = require('node/internal/modules/commonjs');

const native = binding('commonjs');

/** @param {string | { href: string }} location a file, or a folder with a slash at its end */
function createRequire(location) {
  const text = typeof location === 'string' ? location : location?.href;
  if (typeof text !== 'string' || !(text.startsWith('/') || text.startsWith('file:'))) {
    throw require('base/errors').invalidValue('filename', location, 'must be a file URL or an absolute path');
  }
  const path = native.toPath(text);
  return requireFor(moduleAt(path.endsWith('/') ? `${path}noop.js` : path));
}

/** @param {string} name */
const refusal = (name) => () => {
  throw require('base/errors').notBuilt(`module.${name}`);
};

const compileCacheStatus = { FAILED: 0, ENABLED: 1, ALREADY_ENABLED: 2, DISABLED: 3 };
const wrapper = ['(function (exports, require, module, __filename, __dirname) { ', '\n});'];

module.exports = Object.assign(Module, {
  Module,
  createRequire,
  builtinModules: native.builtinNames().split(' '),
  isBuiltin: (/** @type {unknown} */ name) => typeof name === 'string' && native.builtinUrl(name) !== undefined,
  syncBuiltinESMExports: () => native.refreshBuiltins(),
  wrapper,
  wrap: (/** @type {string} */ text) => wrapper.join(text),
  globalPaths: [],
  constants: { compileCacheStatus },
  enableCompileCache: () => ({ status: compileCacheStatus.DISABLED, message: 'heddle caches code in memory only' }),
  getCompileCacheDir: () => undefined,
  flushCompileCache: () => undefined,
  findSourceMap: () => undefined,
  getSourceMapsSupport: () => ({ enabled: false, nodeModules: false, generatedCode: false }),
  setSourceMapsSupport: refusal('setSourceMapsSupport'),
  SourceMap: refusal('SourceMap'),
  findPackageJSON: refusal('findPackageJSON'),
  register: refusal('register'),
  registerHooks: refusal('registerHooks'),
  runMain: refusal('runMain'),
  stripTypeScriptTypes: refusal('stripTypeScriptTypes'),
});
