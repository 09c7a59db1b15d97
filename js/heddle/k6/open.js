// k6's global `open`. The users of a worker share each file's text.

const { GoError } = require('heddle/k6/errors');
const { currentK6User } = require('heddle/k6/user');
const path = require('node/path');

/** @type {Map<string, { bytes: Uint8Array, text?: string }>} */
const files = new Map();

/** @param {string} name of a function that has been called */
const onlyInInit = (name) =>
  new GoError(`the "${name}" function is only available in the init stage (i.e. the global scope)`);

/** @param {string} file */
function read(file) {
  try {
    return /** @type {any} */ (require('node/fs')).readFileSync(file);
  } catch (/** @type {any} */ error) {
    if (error.code === 'EISDIR') throw new GoError(`open() can't be used with directories, path: "${file}"`);
    throw new GoError(error.code === 'ENOENT' ? `stat ${file}: no such file or directory` : error.message);
  }
}

/** The name is relative to the module whose top level is running. @param {unknown} [given] @param {unknown} [mode] */
function open(given = '', mode) {
  const { isInInit, realm } = currentK6User();
  if (!isInInit) throw onlyInInit('open');
  const name = `${given}`;
  if (name === '') throw new GoError("open() can't be used with an empty filename");
  const { toPath } = binding('commonjs');
  const folder = path.dirname(toPath(/** @type {import('heddle/k6/instances').Instances} */ (realm.instances).fileUrl));
  const file = name.startsWith('file://') ? toPath(name) : path.resolve(folder, name);
  let content = files.get(file);
  if (content === undefined) files.set(file, (content = { bytes: read(file) }));
  return mode === 'b' ? new Uint8Array(content.bytes).buffer : (content.text ??= content.bytes.toString());
}

module.exports = { open, onlyInInit };
