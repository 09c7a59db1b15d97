// Starts a thread that has flags, or whose script is not a file.

const { queueTask, reportException } = require('core/loop');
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
  const { url, source, execArgv = [] } = record;
  if (url.startsWith('data:') && refuseForeignType(url)) return;
  if (source !== undefined && isPlainScript(source)) record.format = 'commonjs';
  const flags = execArgv.length > 0 ? require('node/internal/threads/flags') : undefined;
  flags?.applySwitches(execArgv);
  if (flags?.hasPreloads(execArgv))
    flags.preload(execArgv).then(() => queueTask(() => runScript(record)), reportException);
  else runScript(record);
}

module.exports = { start };
