// `process.emitWarning`.

const { nextTick } = require('core/loop');
const { checkType, invalidType } = require('base/errors');
const process = require('node/process');

/** @typedef {Error & { code?: string, detail?: string }} Warning */
/** @typedef {{ type?: string, code?: string, detail?: string, ctor?: Function }} WarningOptions */

/** @param {Warning} warning */
function announce(warning) {
  if (process.env.NODE_NO_WARNINGS !== '1') {
    const code = warning.code ? `[${warning.code}] ` : '';
    const traced = process.traceProcessWarnings || (warning.name === 'DeprecationWarning' && process.traceDeprecation);
    const detail = typeof warning.detail === 'string' ? `${warning.detail}\n` : '';
    const text = `(heddle:${process.pid}) ${code}${traced ? warning.stack : warning}\n${detail}`;
    require('base/stdio').write(2, text);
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
  } else if (!(warning instanceof Error)) {
    throw invalidType('warning', 'of type string or an instance of Error', warning);
  }
  const isDeprecation = warning.name === 'DeprecationWarning';
  if (isDeprecation && process.noDeprecation) return;
  nextTick(() => {
    if (isDeprecation && process.throwDeprecation) throw warning;
    announce(warning);
  });
}

module.exports = { emitWarning };
