// The functions of node:module that only tools call.

const { checkType, invalidType, invalidValue, nodeError, notBuilt } = require('base/errors');

const native = binding('commonjs');

/** @param {any} location @param {string} name */
function toText(location, name) {
  if (typeof location === 'string') return location;
  if (typeof location?.href === 'string') return /** @type {string} */ (location.href);
  throw invalidType(name, 'of type string or an instance of URL', location);
}

/** @param {string} path */
const exists = (path) => require('node/fs').existsSync(path);

/** The folder, and each one above it. @param {string} path */
function* foldersFrom(path) {
  const { dirname } = require('node/path');
  for (; path !== '/'; path = dirname(path)) yield path;
  yield '';
}

/** @param {unknown} specifier @param {unknown} [base] */
function findPackageJSON(specifier, base) {
  const { dirname, resolve } = require('node/path');
  const request = toText(specifier, 'specifier');
  const origin = base === undefined ? './' : toText(base, 'base');
  const start = origin.endsWith('/') ? resolve(native.toPath(origin)) : dirname(native.toPath(origin));
  if (/^(\.\.?(\/|$)|\/|file:)/.test(request)) {
    for (const folder of foldersFrom(resolve(start, request.startsWith('file:') ? native.toPath(request) : request))) {
      if (folder.endsWith('/node_modules')) break;
      if (exists(`${folder}/package.json`)) return `${folder}/package.json`;
    }
    return undefined;
  }
  const name = request.split('/', request.startsWith('@') ? 2 : 1).join('/');
  for (const folder of foldersFrom(start)) {
    const root = `${folder}/node_modules/${name}`;
    if (exists(root)) return exists(`${root}/package.json`) ? `${root}/package.json` : undefined;
  }
  throw nodeError(Error, 'ERR_MODULE_NOT_FOUND', `Cannot find package '${name}' imported from ${start}`);
}

/**
 * `Module._findPath`: the file that `request` names in the first of `folders` to have it.
 * @param {string} request @param {string[] | null} [folders] @returns {string | false}
 */
function findPath(request, folders) {
  const { search } = require('node/internal/modules/commonjs');
  for (const folder of request.startsWith('/') ? ['/'] : (folders ?? [])) {
    try {
      return search(request, native.toPath(folder), [native.toPath(folder)]);
    } catch (error) {
      if (/** @type {{ code?: string }} */ (error).code !== 'MODULE_NOT_FOUND') throw error;
    }
  }
  return false;
}

/** @param {string} code @param {{ mode?: string, sourceMap?: boolean, sourceUrl?: string }} [options] */
function stripTypeScriptTypes(code, options = {}) {
  checkType(code, 'string', 'code');
  checkType(options, 'object', 'options');
  const { mode = 'strip', sourceMap = false, sourceUrl = '' } = options;
  if (mode !== 'strip' && mode !== 'transform') throw invalidValue('options.mode', mode);
  if (sourceMap) throw notBuilt('the sourceMap option of module.stripTypeScriptTypes');
  checkType(sourceUrl, 'string', 'options.sourceUrl');
  if (/[\n\r\u2028\u2029]/.test(sourceUrl)) throw invalidValue('options.sourceUrl', sourceUrl, 'must be one line');
  return native.stripTypes(code) + (sourceUrl && `\n\n//# sourceURL=${sourceUrl}`);
}

/** The folders of `NODE_PATH`, where `require` looks last. */
const globalFolders = () => (require('node/process').env.NODE_PATH ?? '').split(':').filter(Boolean);

/** @param {boolean} isOn @param {{ nodeModules?: boolean, generatedCode?: boolean }} [options] */
function setSourceMapsSupport(isOn, options = {}) {
  checkType(isOn, 'boolean', 'enabled');
  checkType(options, 'object', 'options');
  const { nodeModules = false, generatedCode = false } = options;
  checkType(nodeModules, 'boolean', 'options.nodeModules');
  checkType(generatedCode, 'boolean', 'options.generatedCode');
  require('base/stack-trace').useOrigins(isOn ? require('node/internal/process/source-maps').findOrigin : undefined);
  require('node/process').sourceMapsEnabled = isOn;
}

module.exports = { findPath, globalFolders, setSourceMapsSupport, findPackageJSON, stripTypeScriptTypes };
