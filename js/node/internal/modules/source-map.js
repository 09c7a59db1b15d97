// `module.SourceMap`.

const { checkType, invalidValue } = require('base/errors');

/** The numbers of one place: the script's line and column, then the source, its line, its column, and the name. */
const WIDTH = 6;

/** Joins the sections of an index map into a list of plain maps. @param {any} payload */
function decodeSections(payload) {
  /** @type {{ offset: { line: number, column: number }, map: any }[]} */
  const sections = payload.sections ?? [{ offset: { line: 0, column: 0 }, map: payload }];
  return sections.map(({ offset, map }) => {
    const { sources = [], names = [], mappings } = map;
    const bytes = binding('sourceMap').decode(JSON.stringify({ version: 3, sources, names, mappings }));
    if (bytes === undefined) throw invalidValue('payload', payload, 'is not a valid source map');
    return { offset, sources, names, places: new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4) };
  });
}

/** The index in `places` of the last one at or before a position, or a negative number. @param {Uint32Array} places @param {number} line @param {number} column */
function findPlace(places, line, column) {
  let [low, high] = [0, places.length / WIDTH];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const order = places[middle * WIDTH] - line || places[middle * WIDTH + 1] - column;
    if (order <= 0) low = middle + 1;
    else high = middle;
  }
  return (low - 1) * WIDTH;
}

class SourceMap {
  #payload;
  #lineLengths;
  #sections;

  /** @param {object} payload @param {{ lineLengths?: number[] }} [options] */
  constructor(payload, { lineLengths } = {}) {
    checkType(payload, 'object', 'payload');
    this.#payload = JSON.stringify(payload);
    this.#lineLengths = lineLengths?.slice();
    this.#sections = decodeSections(this.payload);
  }

  get payload() {
    return JSON.parse(this.#payload);
  }

  get lineLengths() {
    return this.#lineLengths?.slice();
  }

  /** Lines and columns count from 0. @param {number} line @param {number} column */
  findEntry(line, column) {
    for (const { offset, sources, names, places } of this.#sections.toReversed()) {
      const at = findPlace(places, line - offset.line, column - (line === offset.line ? offset.column : 0));
      if (at < 0) continue;
      const originalSource = sources[places[at + 2]];
      return {
        generatedLine: places[at] + offset.line,
        generatedColumn: places[at + 1] + (places[at] === 0 ? offset.column : 0),
        originalSource,
        originalLine: originalSource === undefined ? undefined : places[at + 3],
        originalColumn: originalSource === undefined ? undefined : places[at + 4],
        name: names[places[at + 5]],
      };
    }
    return {};
  }

  /** Lines and columns count from 1. @param {number} line @param {number} column */
  findOrigin(line, column) {
    const entry = this.findEntry(line - 1, column - 1);
    if (entry.originalLine === undefined || entry.originalColumn === undefined) return {};
    return {
      name: entry.name,
      fileName: entry.originalSource,
      lineNumber: entry.originalLine + line - entry.generatedLine,
      columnNumber: entry.originalColumn + column - entry.generatedColumn,
    };
  }
}

module.exports = { SourceMap };
