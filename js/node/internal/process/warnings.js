// `process.emitWarning`.

const anyContext = require('base/any-context');
const { nextTick } = require('core/loop');
const { checkType, invalidType } = require('base/errors');
const process = require('node/process');

/** @typedef {Error & { code?: string, detail?: string }} Warning */
/** @typedef {{ type?: string, code?: string, detail?: string, ctor?: Function }} WarningOptions */

/** What the flags have set. `disabled` has codes and names. */
const settings = { arePrinted: true, disabled: new Set(), file: process.env.NODE_REDIRECT_WARNINGS };

/** @param {string} text */
function print(text) {
  try {
    if (settings.file) return require('node/fs').appendFileSync(settings.file, text);
  } catch {
    // It is not lost if the file cannot be written.
  }
  require('base/stdio').write(2, text);
}

/** @param {Warning} warning */
function announce(warning) {
  const { arePrinted, disabled } = settings;
  if (
    arePrinted &&
    process.env.NODE_NO_WARNINGS !== '1' &&
    !disabled.has(warning.code) &&
    !disabled.has(warning.name)
  ) {
    const code = warning.code ? `[${warning.code}] ` : '';
    const traced = process.traceProcessWarnings || (warning.name === 'DeprecationWarning' && process.traceDeprecation);
    const detail = typeof warning.detail === 'string' ? `${warning.detail}\n` : '';
    const text = `(heddle:${process.pid}) ${code}${traced ? warning.stack : warning}\n${detail}`;
    print(text);
  }
  process.emit('warning', warning);
}

/**
 * The arguments after the first are one options object, or a type and a code, which a constructor may cut short.
 * @param {any[]} rest
 * @returns {WarningOptions}
 */
function toOptions(rest) {
  if (typeof rest[0] === 'object' && rest[0] !== null && !Array.isArray(rest[0])) return rest[0];
  const end = rest.findIndex((argument) => typeof argument === 'function');
  const [type, code] = end < 0 ? rest : rest.slice(0, end);
  return { type, code, ctor: rest[end] };
}

/** @param {string | Warning} warning @param {unknown[]} rest */
function emitWarning(warning, ...rest) {
  const { type, code, detail, ctor } = toOptions(rest);
  if (type !== undefined) checkType(type, 'string', 'type');
  if (code !== undefined) checkType(code, 'string', 'code');
  if (typeof warning === 'string') {
    warning = Object.assign(new Error(warning), { name: type || 'Warning' });
    if (code !== undefined) warning.code = code;
    if (typeof detail === 'string') warning.detail = detail;
    Error.captureStackTrace(warning, ctor ?? emitWarning);
  } else if (!anyContext.isError(warning)) {
    throw invalidType('warning', 'of type string or an instance of Error', warning);
  }
  const isDeprecation = warning.name === 'DeprecationWarning';
  if (isDeprecation && process.noDeprecation) return;
  nextTick(() => {
    if (isDeprecation && process.throwDeprecation) throw warning;
    announce(warning);
  });
}

module.exports = { emitWarning, settings };
