// What scripts, functions and modules have in common when node:vm compiles them.

const { checkInteger, checkType, invalidType } = require('base/errors');

/** @param {Record<string, any>} options */
function readCompileOptions({ lineOffset = 0, columnOffset = 0, cachedData, produceCachedData = false }) {
  checkInteger(lineOffset, 'options.lineOffset', -(2 ** 31), 2 ** 31 - 1);
  checkInteger(columnOffset, 'options.columnOffset', -(2 ** 31), 2 ** 31 - 1);
  if (cachedData !== undefined && !ArrayBuffer.isView(cachedData)) {
    throw invalidType('options.cachedData', 'an instance of Buffer, TypedArray, or DataView', cachedData);
  }
  checkType(produceCachedData, 'boolean', 'options.produceCachedData');
  return { lineOffset, columnOffset, cachedData, produceCachedData };
}

/** What a cache is good for. @param {string} kind with whatever else shapes the code @param {string} text */
const subjectOf = (kind, text) => `${kind}\n${text}`;

/** @param {object} compiled @param {string} subject */
const createCache = (compiled, subject) =>
  require('node/buffer').Buffer.from(binding('vm').createCodeCache(compiled, subject).buffer);

/**
 * @param {Error} error
 * @param {[filename: string, line: number]} place
 * @param {[start: number, end: number]} columns
 * @param {string | undefined} text of the line
 */
function addSourceLine(error, [filename, line], [start, end], text) {
  const { stack } = error;
  if (typeof stack !== 'string' || text === undefined) return;
  const fits = start >= 0 && start <= end && end <= text.length;
  const underline = fits ? `${text.slice(0, start).replace(/[^\t]/g, ' ')}${'^'.repeat(end - start)}\n` : '';
  const heading = `${filename}:${line}\n${text}\n${underline}\n`;
  error.stack = heading + stack;
  const place = { heading, url: `${filename}`, line, column: fits ? start + 1 : 1, sourceLine: text };
  require('base/error-report').quotedPlaces.set(error, place);
}

module.exports = { addSourceLine, createCache, readCompileOptions, subjectOf };
