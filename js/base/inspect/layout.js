// Arranges an object's entries on one line, in columns, or one to a line.

/** @typedef {import('base/inspect/printer').Printer} Printer */
/** @typedef {import('base/inspect/shapes').Shape} Shape */

const GAP = ', '.length;
/** A character cell is about this much taller than wide, which decides what looks square. */
const CELL_ASPECT = 2.5;
const MAX_COLUMNS = 15;

/** @param {Printer} printer @param {number[]} widths @param {number} entryCount */
function chooseColumnCount({ options, indent }, widths, entryCount) {
  let total = 0;
  let widest = 0;
  for (const width of widths) {
    total += width + GAP;
    widest = Math.max(widest, width + GAP);
  }
  const isEven = total / widest > 5 || widest - GAP <= 6;
  if (!isEven) return 1;
  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / entryCount), 1);
  const square = Math.round(Math.sqrt(CELL_ASPECT * typical * widths.length) / typical);
  return Math.min(
    square,
    Math.floor((options.breakLength - indent) / widest),
    Number(options.compact) * 4,
    MAX_COLUMNS,
  );
}

/**
 * A list's short entries as rows of aligned columns, or undefined if they do not suit that.
 * @param {Printer} printer @param {string[]} entries @param {ArrayLike<unknown>} list
 */
function inColumns(printer, entries, list) {
  const { displayWidth } = require('base/terminal');
  const cells = entries.length > printer.maxItems ? entries.slice(0, -1) : entries;
  /** @type {number[]} */
  const widths = [];
  for (const cell of cells) {
    const width = displayWidth(cell);
    if ((width + GAP) * 3 + printer.indent >= printer.options.breakLength) return undefined;
    widths.push(width);
  }
  const count = chooseColumnCount(printer, widths, entries.length);
  if (count <= 1) return undefined;
  const columnWidths = Array.from({ length: count }, () => 0);
  widths.forEach((width, i) => {
    columnWidths[i % count] = Math.max(columnWidths[i % count], width);
  });
  const alignsRight = entries.every((_, i) => typeof list[i] === 'number' || typeof list[i] === 'bigint');
  const rows = [];
  let row = '';
  for (let i = 0; i < cells.length; i++) {
    const padding = ' '.repeat(columnWidths[i % count] - widths[i]);
    row += alignsRight ? padding + cells[i] : cells[i];
    if (i % count === count - 1 || i === cells.length - 1) {
      rows.push(row);
      row = '';
    } else row += alignsRight ? ', ' : `, ${padding}`;
  }
  return cells === entries ? rows : [...rows, entries[cells.length]];
}

/** @param {Printer} printer @param {string[]} entries @param {number} taken columns that the rest of the line needs */
function fitsOnLine({ options }, entries, taken) {
  let width = taken + entries.length;
  for (const entry of entries) {
    width += (options.colors ? require('base/terminal').stripEscapes(entry) : entry).length;
  }
  return width <= options.breakLength;
}

/** Links the strings without copying them, as `Array.prototype.join` would at every level. @param {string[]} parts */
function join(parts, /** @type {string} */ separator) {
  let text = parts[0];
  for (let i = 1; i < parts.length; i++) text += separator + parts[i];
  return text;
}

/** The layout of `compact: true`, which keeps braces on the lines of their entries. */
function hugBraces(/** @type {Printer} */ printer, /** @type {Shape} */ shape, /** @type {string[]} */ entries) {
  const { base = '', open, close } = shape;
  const inner = base ? ` ${base}` : '';
  if (!base.includes('\n') && fitsOnLine(printer, entries, 0)) return `${open}${inner} ${entries.join(', ')} ${close}`;
  const newline = `\n${' '.repeat(printer.indent + 2)}`;
  return `${open}${inner}${base || open.length > 1 ? newline : ' '}${entries.join(`,${newline}`)} ${close}`;
}

/** @param {Printer} printer @param {Shape} shape @param {string[]} entries @param {number} levelsBelow */
function arrange(printer, shape, entries, levelsBelow) {
  const { compact } = printer.options;
  if (compact === true) return hugBraces(printer, shape, entries);
  const { base = '', open, close, list } = shape;
  const head = base ? `${base} ${open}` : open;
  let lines = entries;
  if (compact) {
    if (list && entries.length > 6) lines = inColumns(printer, entries, list) ?? entries;
    const taken = entries.length + printer.indent + open.length + base.length + 10;
    if (lines === entries && levelsBelow < compact && fitsOnLine(printer, entries, taken)) {
      const line = `${head} ${join(entries, ', ')} ${close}`;
      if (!line.includes('\n')) return line;
    }
  }
  const newline = `\n${' '.repeat(printer.indent)}`;
  return `${head}${newline}  ${join(lines, `,${newline}  `)}${newline}${close}`;
}

module.exports = { arrange };
