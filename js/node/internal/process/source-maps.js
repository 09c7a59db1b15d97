// --enable-source-maps: stack traces show the places that a script's own source map names.

const { Buffer } = require('node/buffer');

/** The numbers of one place: the script's line and column, then the source, its line and its column. All count from 0. */
const WIDTH = 5;

/** @typedef {{ sources: string[], places: Uint32Array }} SourceMap */

/** A script is read when a stack first shows it. @type {Map<string, SourceMap | undefined>} */
const maps = new Map();

/** @param {string} script a path or a `file:` URL @returns {SourceMap | undefined} */
function readMap(script) {
  const { readFileSync } = /** @type {any} */ (require('node/fs'));
  const { URL, fileURLToPath, pathToFileURL } = require('node/url');
  const scriptUrl = script.startsWith('/') ? pathToFileURL(script) : new URL(script);
  const comments = [...readFileSync(scriptUrl, 'utf8').matchAll(/\/[/*]#\s+sourceMappingURL=([^\s*]+)/g)];
  if (comments.length === 0) return undefined;
  const url = new URL(comments[comments.length - 1][1], scriptUrl);
  const isInline = url.protocol === 'data:';
  const payload = url.href.slice(url.href.indexOf(',') + 1);
  let text;
  if (!isInline) text = readFileSync(url, 'utf8');
  else text = url.href.includes(';base64,') ? Buffer.from(payload, 'base64').toString() : decodeURIComponent(payload);
  const decoded = binding('sourceMap').decode(text.replace(/^\ufeff/, ''));
  if (decoded === undefined) return undefined;
  const [root = '', names, bytes] = decoded;
  const sources = names.map((name) => {
    const source = new URL(
      root === '' || root.endsWith('/') ? root + name : `${root}/${name}`,
      isInline ? scriptUrl : url,
    );
    return source.protocol === 'file:' ? fileURLToPath(source) : source.href;
  });
  return { sources, places: new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4) };
}

/** @param {string} script */
function mapOf(script) {
  if (!maps.has(script)) {
    // First, since an error below has a stack of its own.
    maps.set(script, undefined);
    try {
      if (script.startsWith('/') || script.startsWith('file:')) maps.set(script, readMap(script));
    } catch {
      // A map that is absent or damaged leaves the stack as it is.
    }
  }
  return maps.get(script);
}

/** Lines and columns count from 1. @param {string} script @param {number} line @param {number} column */
function findOrigin(script, line, column) {
  const map = mapOf(script);
  if (map === undefined) return undefined;
  const { sources, places } = map;
  let [low, high] = [0, places.length / WIDTH];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const order = places[middle * WIDTH] - (line - 1) || places[middle * WIDTH + 1] - (column - 1);
    if (order <= 0) low = middle + 1;
    else high = middle;
  }
  const at = (low - 1) * WIDTH;
  const source = low > 0 ? sources[places[at + 2]] : undefined;
  return source === undefined ? undefined : `${source}:${places[at + 3] + 1}:${places[at + 4] + 1}`;
}

module.exports = { findOrigin };
