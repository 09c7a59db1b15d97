// `import()` in code that node:vm compiled.

const { checkType, nodeError } = require('base/errors');

const USE_MAIN_CONTEXT_DEFAULT_LOADER = Symbol('vm_dynamic_import_main_context_default');
/** Scripts without a callback share one id, so that V8's compilation cache can serve them. */
const NO_CALLBACK = Symbol('no import callback');

/**
 * By the id of a script, which V8 keeps for as long as its code can run, or by the global object of a context.
 * @type {WeakMap<WeakKey, { importer: unknown, owner: unknown }>}
 */
const importers = new WeakMap();

/** @param {unknown} importer */
function checkImporter(importer) {
  if (importer === undefined || importer === USE_MAIN_CONTEXT_DEFAULT_LOADER) return;
  checkType(importer, 'function', 'options.importModuleDynamically');
}

/** The id under which to compile a script. @param {unknown} importer */
function idFor(importer) {
  checkImporter(importer);
  if (importer === undefined) return NO_CALLBACK;
  return typeof importer === 'function' ? Symbol('script') : USE_MAIN_CONTEXT_DEFAULT_LOADER;
}

/** @param {WeakKey} id @param {unknown} importer @param {unknown} owner lives as long as the id does */
function setImporter(id, importer, owner) {
  if (id !== NO_CALLBACK && id !== USE_MAIN_CONTEXT_DEFAULT_LOADER) importers.set(id, { importer, owner });
}

/** @param {string[]} pairs keys, each followed by its value @returns {Record<string, string>} */
function toAttributes(pairs) {
  const attributes = Object.create(null);
  for (let i = 0; i < pairs.length; i += 2) attributes[pairs[i]] = pairs[i + 1];
  return attributes;
}

/**
 * @param {symbol | undefined} id absent where no script is on the stack
 * @param {object | undefined} global of the context, unless it is the agent's own
 * @param {[specifier: string, referrer: string, attributes: string[]]} request
 */
async function importFrom(id, global, [specifier, referrer, attributes]) {
  const { importer, owner } = importers.get(id ?? NO_CALLBACK) ?? importers.get(global ?? NO_CALLBACK) ?? {};
  const isDefault = [id, importer].includes(USE_MAIN_CONTEXT_DEFAULT_LOADER);
  if (isDefault) return (await binding('modules').importModule(specifier, referrer, attributes))[0];
  if (typeof importer !== 'function') {
    throw nodeError(
      TypeError,
      'ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING',
      'A dynamic import callback was not specified.',
    );
  }
  const found = await importer(specifier, owner, toAttributes(attributes), 'evaluation');
  if (require('node/util/types').isModuleNamespaceObject(found)) return found;
  return require('node/internal/vm/modules').namespaceOf(found);
}

module.exports = { USE_MAIN_CONTEXT_DEFAULT_LOADER, checkImporter, idFor, importFrom, setImporter, toAttributes };
