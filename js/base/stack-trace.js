// Makes stack traces show positions in TypeScript sources. An agent loads this with its first TypeScript file.

const { originalPosition } = binding('commonjs');

/** @typedef {{ getFileName(): ?string, getLineNumber(): ?number, getColumnNumber(): ?number }} CallSite */

/** @param {CallSite} site */
function describe(site) {
  const text = String(site);
  const file = site.getFileName();
  if (!file) return text;
  const generated = /** @type {const} */ ([site.getLineNumber() ?? 0, site.getColumnNumber() ?? 0]);
  const original = originalPosition(file, ...generated);
  return text.replace(`${file}:${generated.join(':')}`, () => `${file}:${original.join(':')}`);
}

/** @param {Error} error @param {CallSite[]} sites */
function prepareStackTrace(error, sites) {
  return [Error.prototype.toString.call(error), ...sites.map(describe)].join('\n    at ');
}

if (Reflect.get(Error, 'prepareStackTrace') === undefined) {
  Reflect.defineProperty(Error, 'prepareStackTrace', { value: prepareStackTrace, writable: true, configurable: true });
}
