// Starts a thread that has flags, or whose script is not a file.

const { reportException } = require('core/loop');
const { runScript } = require('core/start');

/** @param {string} url */
function refuseForeignType(url) {
  const type = require('web/worker/script-type').foreignTypeOf(url);
  if (type === undefined) return false;
  const { nodeError } = require('base/errors');
  reportException(nodeError(RangeError, 'ERR_UNKNOWN_MODULE_FORMAT', `Unknown module format: ${type}`));
  return true;
}

/** Unlike a CommonJS file, evaluated text may declare its own `require` or `__filename`. @param {string} source */
function isPlainScript(source) {
  try {
    binding('vm').compileScript(source, '[worker eval]', 0, 0);
    return true;
  } catch {
    return false;
  }
}

/** @param {import('core/start').StartRecord} record */
function start(record) {
  const { url, source, flags } = record;
  if (url.startsWith('data:') && refuseForeignType(url)) return;
  if (source !== undefined && isPlainScript(source)) record.format = 'commonjs';
  if (flags !== undefined) require('node/internal/process/flags').applyFlags(flags, () => runScript(record));
  else runScript(record);
}

module.exports = { start };
