// The text of console.table and of timers.

const { invalidType } = require('base/errors');
const { isObject } = require('base/idl');

/** @param {number} milliseconds */
function formatDuration(milliseconds) {
  if (milliseconds < 1000) return `${Number(milliseconds.toFixed(3))}ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(3)}s`;
  const seconds = ((milliseconds % 60_000) / 1000).toFixed(3).padStart(6, '0');
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 60) return `${minutes}:${seconds} (m:ss.mmm)`;
  return `${Math.floor(minutes / 60)}:${`${minutes % 60}`.padStart(2, '0')}:${seconds} (h:mm:ss.mmm)`;
}

/** @param {string[][]} columns each starts with its heading, and may have holes @param {number} rowCount */
function drawTable(columns, rowCount) {
  const { displayWidth } = require('base/terminal');
  const widths = columns.map((cells) => cells.reduce((widest, cell) => Math.max(widest, displayWidth(cell)), 0));
  /** @param {string} corners left, middle and right */
  const rule = (corners) =>
    corners[0] + widths.map((width) => '\u2500'.repeat(width + 2)).join(corners[1]) + corners[2];
  const lines = Array.from({ length: rowCount + 1 }, (_, row) => {
    const cells = columns.map(({ [row]: cell = '' }, i) => cell + ' '.repeat(widths[i] - displayWidth(cell)));
    return `\u2502 ${cells.join(' \u2502 ')} \u2502`;
  });
  lines.splice(1, 0, rule('\u251c\u253c\u2524'));
  return `${rule('\u250c\u252c\u2510')}\n${lines.join('\n')}\n${rule('\u2514\u2534\u2518')}`;
}

/**
 * Undefined if `data` has no rows to show.
 * @param {any} data
 * @param {string[] | undefined} chosenKeys
 * @param {Partial<import('base/inspect/printer').Options>} options
 */
function formatTable(data, chosenKeys, options) {
  if (chosenKeys !== undefined && !Array.isArray(chosenKeys)) {
    throw invalidType('properties', 'an instance of Array', chosenKeys);
  }
  if (typeof data !== 'object' || data === null) return undefined;
  const { inspect } = require('base/inspect');
  const { entriesOf, kindOf, standInKindOf } = require('base/kinds');
  /** @param {unknown} value */
  const cell = (value) => {
    const isLarge = isObject(value) && !Array.isArray(value) && Object.keys(value).length > 2;
    return inspect(value, { depth: isLarge ? -1 : 0, maxArrayLength: 3, breakLength: Infinity, ...options });
  };

  if (['Map', 'Set', 'MapIterator', 'SetIterator'].includes(standInKindOf(data) ?? kindOf(data))) {
    const { items, paired } = entriesOf(data);
    const indices = ['(iteration index)', ...items.map((_, i) => cell(i))];
    if (!paired) return drawTable([indices, ['Values', ...items.map(cell)]], items.length);
    const sides = ['Key', 'Values'].map((heading, side) => [heading, ...items.map((pair) => cell(pair[side]))]);
    return drawTable([indices, ...sides], items.length);
  }

  const rowKeys = Object.keys(data);
  /** @type {Record<string, string[]>} */
  const columns = Object.create(null);
  for (const key of chosenKeys ?? []) columns[key] = [`${key}`];
  const loose = ['Values'];
  rowKeys.forEach((rowKey, i) => {
    const row = data[rowKey];
    if (isObject(row)) {
      for (const key of chosenKeys ?? Object.keys(row)) {
        if (Object.hasOwn(row, key)) (columns[key] ??= [key])[i + 1] = cell(Reflect.get(row, key));
      }
    } else if (!chosenKeys) loose[i + 1] = cell(row);
  });
  return drawTable(
    [['(index)', ...rowKeys], ...Object.values(columns), ...(loose.length > 1 ? [loose] : [])],
    rowKeys.length,
  );
}

module.exports = { formatDuration, formatTable };
