// k6's `console`: one line of logfmt for each call, in which objects are JSON.

const { test } = require('heddle/k6/test-state');

/** @type {number | undefined} */
let file;

/** @param {unknown} value */
function show(value) {
  if (typeof value === 'symbol') return value.description ?? '';
  if (typeof value === 'function') return '[object Function]';
  if (typeof value !== 'object' || value === null || value instanceof Error) return String(value);
  try {
    return JSON.stringify(value) ?? String(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

/** RFC 3339, in local time and whole seconds. */
function timestamp() {
  const date = new Date();
  const offset = -date.getTimezoneOffset();
  /** @param {number} minutes */
  const iso = (minutes, from = 0) => new Date(from + minutes * 60_000).toISOString();
  const zone = offset === 0 ? 'Z' : `${offset < 0 ? '-' : '+'}${iso(Math.abs(offset)).slice(11, 16)}`;
  return iso(offset, date.getTime()).slice(0, 19) + zone;
}

/** @param {string} level @param {string} message */
function format(level, message) {
  if (test.log.format === 'raw') return message;
  if (test.log.format === 'json') return JSON.stringify({ level, msg: message, source: 'console', time: timestamp() });
  const text = /^[\w\-./@^+]*$/.test(message) ? message : JSON.stringify(message);
  return `time="${timestamp()}" level=${level}${text && ` msg=${text}`} source=console`;
}

/** @param {string} level @param {unknown[]} values */
function log(level, values) {
  const { to, isVerbose } = test.log;
  if (to === 'none' || (level === 'debug' && !isVerbose)) return;
  const line = `${format(level, values.map(show).join(' '))}\n`;
  if (to === 'stderr' || to === 'stdout') return require('base/stdio').write(to === 'stdout' ? 1 : 2, line);
  const fs = /** @type {any} */ (require('node/fs'));
  fs.writeSync((file ??= fs.openSync(to, 'a')), line);
}

/** @param {string} level @returns {(...values: unknown[]) => void} */
const logAt =
  (level) =>
  (...values) =>
    log(level, values);

const console = {
  debug: logAt('debug'),
  error: logAt('error'),
  info: logAt('info'),
  log: logAt('info'),
  warn: logAt('warning'),
};

module.exports = { console };
