// Snapshots, in the files that Node writes.

const { nodeError } = require('base/errors');
const assert = require('node/assert');
const { dirname } = require('node/path');

const fs = /** @type {any} */ (require('node/fs'));

const defaults = {
  /** @type {((value: any) => unknown)[]} */
  serializers: [(value) => JSON.stringify(value, null, 2)],
  resolvePath: (/** @type {string} */ file) => `${file}.snapshot`,
};

/** @type {Map<string, Record<string, string>>} */
const files = new Map();
/** @type {Map<string, number>} */
const counts = new Map();

/** @param {unknown} value @param {any} [options] @returns {string} */
const serialize = (value, options) =>
  `${(options?.serializers ?? defaults.serializers).reduce((/** @type {unknown} */ text, /** @type {Function} */ fn) => fn(text), value)}`;

/** @param {string} what @param {unknown} [cause] */
const missing = (what, cause) =>
  nodeError(Error, 'ERR_INVALID_STATE', `${what}. Run with --test-update-snapshots to write it.`, { cause });

/** @param {string} path @returns {string} */
function read(path) {
  try {
    return fs.readFileSync(path, 'utf8');
  } catch (error) {
    throw missing(`Cannot read the snapshot file '${path}'`, error);
  }
}

/** @param {string} path @param {string} text */
function save(path, text) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, text);
}

/** @param {string} path @param {boolean} updates */
function open(path, updates) {
  /** @type {Record<string, string>} */
  const entries = Object.create(null);
  // An update keeps the entries of tests that a filter leaves out.
  if (!updates || fs.existsSync(path)) binding('commonjs').compileText(read(path), path)(entries);
  files.set(path, entries);
  if (!updates) return entries;
  const quote = (/** @type {string} */ text) => `\`${text.replace(/[\\`]|\$\{/g, '\\$&').replaceAll('\r', '\\r')}\``;
  const entry = (/** @type {string} */ key) => `exports[${quote(key)}] = ${quote(entries[key])};\n`;
  require('node/process').on('exit', () => save(path, Object.keys(entries).sort().map(entry).join('\n')));
  return entries;
}

/** @param {any} context @param {boolean} updates @param {unknown} value @param {any} [options] */
function checkSnapshot({ filePath, fullName }, updates, value, options) {
  const path = defaults.resolvePath(filePath);
  const entries = files.get(path) ?? open(path, updates);
  const count = (counts.get(fullName) ?? 0) + 1;
  counts.set(fullName, count);
  const [key, text] = [`${fullName} ${count}`, `\n${serialize(value, options)}\n`];
  if (updates) entries[key] = text;
  else if (key in entries) assert.strictEqual(text, entries[key]);
  else throw missing(`The snapshot '${key}' is not in '${path}'`);
}

/** @param {boolean} updates @param {unknown} value @param {string} path @param {any} [options] */
function checkFileSnapshot(updates, value, path, options) {
  if (updates) save(path, serialize(value, options));
  else assert.strictEqual(serialize(value, options), read(path));
}

module.exports = { checkSnapshot, checkFileSnapshot, defaults };
