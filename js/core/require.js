// The loader of built-in modules. The snapshot's script runs this file first.

const native = /** @type {CoreNatives} */ ({});
/** @type {Record<string, { exports: any }>} */
const modules = Object.create(null);
/** @type {Record<string, unknown>} */
const bindings = Object.create(null);
/** @type {Record<string, Definition> | undefined} */
let coreDefinitions;

/** @param {string} name */
const loadBinding = (name) => (bindings[name] ??= native.binding(name));

/** @param {string} id */
function load(id) {
  if (modules[id] !== undefined) return modules[id].exports;
  const define = coreDefinitions?.[id] ?? native.definition(id);
  const loading = (modules[id] = { exports: {} });
  try {
    native.noteLoading?.(true);
    define(load, loading, loadBinding);
  } catch (error) {
    // The stack may have run out. Let a later call try again.
    delete modules[id];
    throw error;
  } finally {
    native.noteLoading?.(false);
  }
  return loading.exports;
}

/** A module's exports, if something has loaded it. @param {string} id */
const loaded = (id) => modules[id]?.exports;
const builtins = () => /** @type {Bindings['agent']} */ (loadBinding('agent')).builtinIds();
Object.assign(load, { loaded, builtins });

/** @param {Record<string, Definition>} definitions */
function boot(definitions) {
  coreDefinitions = definitions;
  modules['core/require'] = { exports: { native, load, loaded, builtins } };
  for (const id in definitions) load(id);
  // Each would otherwise be copied into every context.
  coreDefinitions = undefined;
  return load('core');
}

module.exports = { boot, native, load, loaded, builtins };
