// --enable-source-maps: stack traces show the places that a script's own source map names.

const { Buffer } = require('node/buffer');
const { SourceMap } = require('node/internal/modules/source-map');

/** @typedef {InstanceType<typeof SourceMap>} LoadedMap */

/** A script is read when a stack first shows it. @type {Map<string, LoadedMap | undefined>} */
const maps = new Map();

/** @param {string} script a path or a `file:` URL @returns {LoadedMap | undefined} */
function readMap(script) {
  const { readFileSync } = /** @type {any} */ (require('node/fs'));
  const { URL, pathToFileURL } = require('node/url');
  const scriptUrl = script.startsWith('/') ? pathToFileURL(script) : new URL(script);
  const comments = [...readFileSync(scriptUrl, 'utf8').matchAll(/\/[/*]#\s+sourceMappingURL=([^\s*]+)/g)];
  if (comments.length === 0) return undefined;
  const url = new URL(comments[comments.length - 1][1], scriptUrl);
  const isInline = url.protocol === 'data:';
  const payload = url.href.slice(url.href.indexOf(',') + 1);
  let text;
  if (!isInline) text = readFileSync(url, 'utf8');
  else text = url.href.includes(';base64,') ? Buffer.from(payload, 'base64').toString() : decodeURIComponent(payload);
  const map = JSON.parse(text.replace(/^\ufeff/, ''));
  for (const part of map.sections?.map((/** @type {any} */ section) => section.map) ?? [map]) {
    const root = (part.sourceRoot ?? '').replace(/[^/]$/, '$&/');
    part.sources = part.sources.map(
      (/** @type {string} */ name) => new URL(root + name, isInline ? scriptUrl : url).href,
    );
    part.sourceRoot = '';
  }
  return new SourceMap(map);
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
  const entry = mapOf(script)?.findEntry(line - 1, column - 1);
  const source = entry?.originalSource;
  if (entry === undefined || source === undefined) return undefined;
  const file = source.startsWith('file:///') ? binding('commonjs').toPath(source) : source;
  return `${file}:${Number(entry.originalLine) + 1}:${Number(entry.originalColumn) + 1}`;
}

module.exports = { findOrigin, mapOf };
