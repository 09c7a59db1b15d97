// Describes an uncaught error in the agent that threw it, where its source and stack are at hand.

const { agent } = require('core/agent');

/**
 * @typedef {object} Report
 * @property {string} message one line, for an ErrorEvent
 * @property {string} filename
 * @property {number} lineno
 * @property {number} colno
 * @property {string} text what is printed
 * @property {boolean} wasHeard whether any listener has seen it
 */

/** Of a longer source line, such as a minified one, only the part around the column is shown. */
const LONGEST_SOURCE_LINE = 160;
const RUNTIME_FRAME = /^ +at (?:.* \()?heddle:[\w/-]+:\d+:\d+\)?(?: \{)?$/;
const SCRIPT_FRAME = /^ +at (?:async )?(?:.*? \()?((?:file:|data:|blob:|\/).*):(\d+):(\d+)\)?$/m;

/**
 * The errors whose stack node:vm has begun with the line that failed. A report quotes that line once, in its own way.
 * @type {WeakMap<object, { heading: string, url: string, line: number, column: number, sourceLine: string }>}
 */
const quotedPlaces = new WeakMap();

/** @param {string} url @param {number} line @param {number} column @param {string} [sourceLine] */
function showPlace(url, line, column, sourceLine) {
  const heading = `${url.length > LONGEST_SOURCE_LINE && url.startsWith('data:') ? 'data:' : url}:${line}:${column}\n`;
  if (sourceLine === undefined) return heading;
  const start = sourceLine.length > LONGEST_SOURCE_LINE ? Math.max(0, column - LONGEST_SOURCE_LINE / 2) : 0;
  const indent = sourceLine.slice(start, column - 1).replace(/[^\t]/g, ' ');
  return `${heading}${sourceLine.slice(start, start + LONGEST_SOURCE_LINE)}\n${indent}^\n`;
}

/** The place in the user's own file, which for TypeScript is not where V8 says. @param {any} error @param {Place} [thrownAt] */
function findPlace(error, thrownAt) {
  const quoted = quotedPlaces.get(error);
  if (quoted) return quoted;
  const modules = binding('modules');
  /** @param {string} url @param {number} line @param {number} column */
  const at = (url, line, column) => ({ url, line, column, sourceLine: modules.sourceLine(url, line) });
  if (error?.loadFailed === true && error.url !== undefined) return at(error.url, error.line, error.column);
  const [url, line, column, sourceLine] = thrownAt ?? binding('agent').placeOf(error);
  if (typeof url === 'string' && line && !url.startsWith('heddle:'))
    return modules.locate(url, line, column) ?? { url, line, column, sourceLine };
  // A value with no stack is placed at the script that reports it, if any.
  const frame = SCRIPT_FRAME.exec(typeof error?.stack === 'string' ? error.stack : `${new Error().stack}`);
  return frame === null ? undefined : at(frame[1], +frame[2], +frame[3]);
}

/** A hostile value may throw whenever it is looked at. @template T @param {() => T} look @param {T} otherwise */
function attempt(look, otherwise) {
  try {
    return look();
  } catch {
    return otherwise;
  }
}

/** @param {any} error */
const isLoadFailure = (error) => attempt(() => error.loadFailed === true, false);

/** @param {any} error */
function show(error) {
  const heading = quotedPlaces.get(error)?.heading ?? '';
  const lines = require('base/inspect').inspect(error).replace(heading, '').split('\n');
  return lines.reduce((text, line) =>
    RUNTIME_FRAME.test(line) ? text + (line.endsWith('{') ? ' {' : '') : `${text}\n${line}`,
  );
}

/** Scripts that start a program look for the code in its output. @param {any} error */
const codeOf = (error) => (typeof error.code === 'string' ? ` (${error.code})` : '');

/** @param {unknown} error @param {Place} [thrownAt] @returns {Report} */
function describeError(error, thrownAt, prefix = 'Uncaught') {
  const place = attempt(() => findPlace(error, thrownAt), undefined);
  const summary = attempt(() => String(error), 'exception');
  const worker =
    agent.traits.globalScope === 'main'
      ? ''
      : `\n    in worker ${agent.name ? `"${agent.name}" ` : ''}(${agent.url.slice(0, LONGEST_SOURCE_LINE)})`;
  const where = place ? showPlace(place.url, place.line, place.column, place.sourceLine) : '';
  return {
    message: `${prefix} ${summary}`,
    filename: place?.url ?? agent.url,
    lineno: place?.line ?? 0,
    colno: place?.column ?? 0,
    text: `${where}${isLoadFailure(error) ? summary + codeOf(error) : `${prefix} ${attempt(() => show(error), summary)}`}${worker}`,
    wasHeard: false,
  };
}

/** For a failure that has no exception behind it. @param {string} message @param {string} filename @returns {Report} */
const plainReport = (message, filename) => ({ message, filename, lineno: 0, colno: 0, text: message, wasHeard: false });

module.exports = { describeError, isLoadFailure, plainReport, quotedPlaces, showPlace };
