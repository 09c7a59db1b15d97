// `process.dlopen`. natives/addons has Node-API itself.

const { counts, LASTING_EFFECTS } = require('core/cells');
const { Buffer } = require('node/internal/buffer');
const { pathToFileURL } = require('node/url');

/** @param {{ exports: any }} target @param {string} filename @param {number} [flags] */
function dlopen(target, filename, flags = 0) {
  const { checkType } = require('base/errors');
  checkType(filename, 'string', 'filename');
  checkType(flags, 'number', 'flags');
  // An addon may keep anything of this isolate, or of its thread.
  counts[LASTING_EFFECTS] = 1;
  const node = require('node/process').versions.node.split('.').map(Number);
  const url = pathToFileURL(filename).href;
  const before = Object(target.exports);
  const after = binding('addons').load(filename, flags, url, before, Buffer.prototype, ...node);
  if (after !== before) target.exports = after;
}

module.exports = { dlopen };
