// `mock.module`: loader hooks send a module's importers to generated source.

const { nodeError } = require('base/errors');
const { registerHooks } = require('node/module');
const { pathToFileURL } = require('node/url');

const STORE = 'heddle.test.moduleMocks';
const QUERY = '?heddle-mock=';

/** By the real module's URL. @type {Map<string, { id: number, named: any, exports(): any, cache: boolean, loads: number }>} */
const mocks = new Map();
/** The generated source finds its values here. @type {any[]} */
const all = [];
/** Set while a specifier is being resolved for a new mock. @type {{ url?: string } | undefined} */
let probe;

/** @param {string} specifier @param {any} context @param {Function} next */
function resolve(specifier, context, next) {
  const isProbe = probe !== undefined;
  const result = next(specifier, isProbe ? { ...context, conditions: ['node', 'import', 'module-sync'] } : context);
  if (probe) probe.url = result.url;
  const mock = isProbe ? undefined : mocks.get(result.url);
  if (!mock) return result;
  // A file's URL, with a path of its own, since `require` keeps modules by path.
  const url = `file:///${QUERY.slice(1)}${mock.id}-${mock.cache ? 0 : ++mock.loads}.mjs`;
  return { url, format: 'module', shortCircuit: true };
}

/** @param {string} url @param {any} context @param {Function} next */
function load(url, context, next) {
  const id = /^file:\/\/\/heddle-mock=(\d+)-/.exec(url)?.[1];
  if (id === undefined) return next(url, context);
  const names = Object.keys(all[Number(id)].named).map((name) => JSON.stringify(name));
  const source = [
    `const mock = globalThis[Symbol.for('${STORE}')][${id}], whole = mock.exports();`,
    `export default 'default' in mock ? mock.default : whole; export { whole as 'module.exports' };`,
    ...names.map((name, at) => `const value${at} = mock.named[${name}]; export { value${at} as ${name} };`),
  ].join('\n');
  return { format: 'module', source, shortCircuit: true };
}

/** @param {string} specifier @param {string} caller @param {any} options */
function mockModule(specifier, caller, options) {
  if (all.length === 0 && !(Symbol.for(STORE) in globalThis)) {
    Object.defineProperty(globalThis, Symbol.for(STORE), { value: all });
    registerHooks({ resolve, load });
  }
  const { default: main = options.defaultExport, ...named } = { ...options.namedExports, ...options.exports };
  const found = (probe = /** @type {{ url?: string }} */ ({}));
  let path;
  try {
    const local = specifier.startsWith('file:') ? binding('commonjs').toPath(specifier) : specifier;
    path = require('node/module').createRequire(caller).resolve(local);
  } finally {
    probe = undefined;
  }
  const urls = [binding('commonjs').builtinUrl(path) ?? pathToFileURL(path).href, found.url ?? []].flat();
  if (urls.some((url) => mocks.has(url)))
    throw nodeError(Error, 'ERR_INVALID_STATE', `Cannot mock '${specifier}'. The module is already mocked.`);
  const exports = () => (Object.keys(named).length > 0 ? Object.assign(main ?? {}, named) : (main ?? {}));
  const mock = {
    id: all.length,
    named,
    exports,
    cache: Boolean(options.cache),
    loads: 0,
    ...(main !== undefined && { default: main }),
  };
  all.push(mock);
  for (const url of urls) mocks.set(url, mock);
  return () => urls.forEach((url) => mocks.get(url) === mock && mocks.delete(url));
}

module.exports = { mockModule };
