// The messages of failed assertions.

const { inspect } = require('base/inspect');

/** Unchanged lines kept on each side of a change. */
const CONTEXT_LINES = 5;
/** Past this many pairs of lines, a diff compares lines by position instead of aligning them. */
const MAX_ALIGNED_PAIRS = 4_000_000;
const MAX_DIFF_LINES = 1000;
/** Errors are not compared by their stacks. */
const STACK_FRAME = /\n +(?:at |\.{3} \d+ lines matching ).*?(?=(?: \{|,)?$)/gm;

/** One entry to a line, in a fixed order, so that lines can be compared. @param {unknown} value */
const spell = (value) =>
  inspect(value, {
    compact: false,
    sorted: true,
    getters: true,
    customInspect: false,
    depth: 1000,
    maxArrayLength: null,
  }).replace(STACK_FRAME, '');

/** Marks each line as common, only in `actual` (+) or only in `expected` (-). @param {string[]} actual */
function alignLines(actual, /** @type {string[]} */ expected) {
  // The last entry of an object has no comma, which is no difference.
  const [a, b] = [actual, expected].map((lines) => lines.map((line) => line.replace(/,$/, '')));
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  let tail = 0;
  while (start + tail < Math.min(a.length, b.length) && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const rows = a.length - start - tail;
  const width = b.length - start - tail + 1;

  // The longest common subsequence of what follows each pair of lines.
  const aligns = rows * width <= MAX_ALIGNED_PAIRS;
  const common = new Uint16Array(aligns ? (rows + 1) * width : 0);
  for (let i = aligns ? rows - 1 : -1; i >= 0; i--) {
    for (let j = width - 2, at = i * width + j; j >= 0; j--, at--) {
      common[at] =
        a[start + i] === b[start + j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }

  const lines = actual.slice(0, start).map((line) => `  ${line}`);
  for (let i = 0, j = 0; i < rows || j < width - 1;) {
    const at = i * width + j;
    if (i < rows && j < width - 1 && (aligns || i === j) && a[start + i] === b[start + j]) {
      lines.push(`  ${actual[start + i++]}`);
      j++;
    } else if (i < rows && (j === width - 1 || (aligns ? common[at + width] >= common[at + 1] : i <= j))) {
      lines.push(`+ ${actual[start + i++]}`);
    } else lines.push(`- ${expected[start + j++]}`);
  }
  return lines.concat(actual.slice(start + rows).map((line) => `  ${line}`));
}

/** @param {string} actual @param {string} expected */
function diff(actual, expected) {
  const lines = alignLines(actual.split('\n'), expected.split('\n'));
  const kept = [];
  let next = 0;
  for (let i = 0; i < lines.length && kept.length < MAX_DIFF_LINES; i++) {
    if (lines[i][0] === ' ') continue;
    const from = Math.max(i - CONTEXT_LINES, next);
    if (from > next) kept.push('...');
    next = Math.min(i + CONTEXT_LINES + 1, lines.length);
    kept.push(...lines.slice(from, next));
  }
  if (next < lines.length) kept.push('...');
  return `+ actual - expected\n${kept.includes('...') ? '... Skipped lines\n' : ''}\n${kept.join('\n')}\n`;
}

/** @type {Record<string, string | undefined>} */
const SHOULD_BE_EQUAL = {
  strictEqual: 'Expected values to be strictly equal:',
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  partialDeepStrictEqual: 'Expected values to be partially and strictly deep-equal:',
};

/** @type {Record<string, string | undefined>} */
const SHOULD_DIFFER = {
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
};

/** Marks where two short lines part. @param {string} left @param {string} right */
function pointAtDifference(left, right) {
  if (left.length + right.length > 80) return '';
  const column = left.split('').findIndex((character, i) => character !== right[i]);
  return column > 2 ? `${' '.repeat(column + 2)}^\n` : '';
}

/**
 * @param {string | undefined} operator @param {unknown} actual @param {unknown} expected
 * @param {string} [ownHeading] the script's message, which a diff follows if the operator has one
 */
function explain(operator = '', actual = undefined, expected = undefined, ownHeading = undefined) {
  if (ownHeading !== undefined && !SHOULD_BE_EQUAL[operator]) return ownHeading;
  const [left, right] = [spell(actual), spell(expected)];
  const areObjects = Object(actual) === actual && Object(expected) === expected;
  if (SHOULD_DIFFER[operator]) return `${SHOULD_DIFFER[operator]}${left.length > 5 ? '\n\n' : ' '}${left}`;
  if (operator === 'deepEqual')
    return `Expected values to be loosely deep-equal:\n\n${left}\n\nshould loosely deep-equal\n\n${right}`;
  if (!SHOULD_BE_EQUAL[operator]) return `${left} ${operator} ${right}`;
  if (left === right) return `${ownHeading ?? 'Values have same structure but are not reference-equal:'}\n\n${left}\n`;
  const heading =
    ownHeading ??
    (operator === 'strictEqual' && areObjects
      ? 'Expected "actual" to be reference-equal to "expected":'
      : SHOULD_BE_EQUAL[operator]);
  const quotes = [actual, expected].filter((value) => typeof value === 'string').length * 2;
  const isShort = left.length + right.length - quotes <= 12 && !(left + right).includes('\n');
  if (isShort) return `${heading}\n\n${left} !== ${right}\n`;
  return `${heading}\n${diff(left, right)}${quotes === 4 ? pointAtDifference(left, right) : ''}`;
}

/** Called by the assertion that failed. @param {unknown} value */
function explainFalsy(value) {
  const [, , , lineNumber = 0, , source] = binding('values').callSites(3)[2] ?? [];
  const line = source?.split('\n', lineNumber).at(-1)?.trim().replace(/;$/, '');
  return line && line.length <= 500
    ? `The expression evaluated to a falsy value:\n\n  ${line}\n`
    : `${inspect(value)} == true`;
}

module.exports = { explain, explainFalsy };
