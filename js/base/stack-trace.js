// Makes stack traces show positions in TypeScript sources. An agent loads this with its first TypeScript file,
// or for --enable-source-maps.

const { originalPosition } = binding('commonjs');

/** @typedef {{ getFileName(): ?string, getLineNumber(): ?number, getColumnNumber(): ?number }} CallSite */

/** @typedef {(script: string, line: number, column: number) => string | undefined} OriginFinder */
/** @type {OriginFinder | undefined} */
let findOrigin;

/** For source maps. @param {OriginFinder} [find] gives `file:line:column` */
const useOrigins = (find) => void (findOrigin = find);

/** @param {CallSite} site */
function describe(site) {
  const text = String(site);
  const file = site.getFileName();
  if (!file) return text;
  const generated = /** @type {const} */ ([site.getLineNumber() ?? 0, site.getColumnNumber() ?? 0]);
  const original = originalPosition(file, ...generated);
  const origin = findOrigin?.(file, ...original) ?? `${file}:${original.join(':')}`;
  return text.replace(`${file}:${generated.join(':')}`, () => origin);
}

/** @param {Error} error @param {CallSite[]} sites */
function prepareStackTrace(error, sites) {
  return [Error.prototype.toString.call(error), ...sites.map(describe)].join('\n    at ');
}

if (Reflect.get(Error, 'prepareStackTrace') === undefined) {
  Reflect.defineProperty(Error, 'prepareStackTrace', { value: prepareStackTrace, writable: true, configurable: true });
}

module.exports = { useOrigins, usesOrigins: () => findOrigin !== undefined };
