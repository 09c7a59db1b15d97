// node:fs/promises: the promise forms of node/internal/fs/operations.

const { toOptions } = require('node/internal/fs/arguments');
const { promiseForm, promised, unbuilt } = require('node/internal/fs/forms');
const { BY_PATH } = require('node/internal/fs/operations');

const handles = () => require('node/internal/fs/file-handle');

/** @param {unknown} file @returns {file is InstanceType<ReturnType<typeof handles>['FileHandle']>} */
const isHandle = (file) =>
  typeof file === 'object' && file !== null && 'fd' in file && file instanceof handles().FileHandle;

/** @param {unknown[]} args */
async function open(...args) {
  const { FileHandle } = handles();
  return new FileHandle(await promised(BY_PATH.open, ...args));
}

/** @param {unknown} file @param {unknown} [options] */
const readFile = (file, options) =>
  isHandle(file) ? file.readFile(options) : promised(BY_PATH.readFile, file, options);

/** @param {unknown} path @param {unknown} chunks @param {unknown} given @param {string} defaultFlag */
async function writeChunks(path, chunks, given, defaultFlag) {
  const { flag, mode, signal } = toOptions(given);
  if (signal?.aborted) throw require('base/errors').abortError(signal);
  const handle = await open(path, flag || defaultFlag, mode);
  await handle.writeFile(chunks, given).finally(() => handle.close());
}

/** @param {'writeFile' | 'appendFile'} name @param {unknown} file @param {unknown} data @param {unknown} options */
function store(name, file, data, options) {
  if (isHandle(file)) return file.writeFile(data, options);
  const isWhole = typeof data === 'string' || ArrayBuffer.isView(data) || !handles().isChunked(data);
  return isWhole ? promised(BY_PATH[name], file, data, options) : writeChunks(file, data, options, name[0]);
}

/** @param {unknown} prefix @param {unknown} [options] */
async function mkdtempDisposable(prefix, options) {
  const path = await promised(BY_PATH.mkdtemp, prefix, options);
  const fixed = await promised(BY_PATH.realpath, path);
  const remove = () => promised(BY_PATH.rm, fixed, { recursive: true, force: true });
  return { path, remove, [Symbol.asyncDispose]: remove };
}

/** @type {Record<string, any>} */
const promises = { constants: require('node/internal/fs/constants') };
for (const [name, operation] of Object.entries(BY_PATH)) promises[name] = promiseForm(operation, name);

module.exports = Object.assign(promises, {
  open,
  readFile,
  mkdtempDisposable,
  /** @type {(file: unknown, data: unknown, options?: unknown) => Promise<void>} */
  writeFile: (file, data, options) => store('writeFile', file, data, options),
  /** @type {(file: unknown, data: unknown, options?: unknown) => Promise<void>} */
  appendFile: (file, data, options) => store('appendFile', file, data, options),
  /** @param {unknown} patterns @param {unknown} [options] */
  glob: (patterns, options) => require('node/internal/fs/glob').globEntries(patterns, options),
  lchmod: unbuilt('fs.promises.lchmod'),
  /** @param {unknown} path @param {unknown} [options] */
  watch: (path, options) => require('node/internal/fs/watch').watchEvents(path, options),
});
