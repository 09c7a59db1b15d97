// The first load of a tree of 500 small files, for each format. The figure is the time for one file.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { check, report } from '../workloads/harness.mjs';

const FILES = 500;
const SUM = 'function sum(values) { let total = 1; for (const value of values) total += value; return total; }';

function moduleText(children, extension) {
  const names = children.map((child) => `count${child}`);
  const imports = children.map((child, index) => `import ${names[index]} from './${child}.${extension}';`);
  const sum = extension === 'mts' ? SUM.replace('(values)', '(values: number[]): number') : SUM;
  return `${imports.join('\n')}\n${sum}\nexport default sum([${names}]);`;
}

const commonJsText = (children) => `${SUM}\nmodule.exports = sum([${children.map((id) => `require('./${id}.cjs')`)}]);`;

for (const [name, extension] of [
  ['ES modules', 'mjs'],
  ['CommonJS', 'cjs'],
  ['TypeScript', 'mts'],
]) {
  const folder = mkdtempSync(join(tmpdir(), 'load-modules-'));
  for (let id = 0; id < FILES; id++) {
    const children = [2 * id + 1, 2 * id + 2].filter((child) => child < FILES);
    const text = extension === 'cjs' ? commonJsText(children) : moduleText(children, extension);
    writeFileSync(join(folder, `${id}.${extension}`), text);
  }
  const began = performance.now();
  const { default: count } = await import(pathToFileURL(join(folder, `0.${extension}`)).href);
  const value = ((performance.now() - began) * 1000) / FILES;
  rmSync(folder, { recursive: true });
  check(count, FILES);
  report({ name, value, unit: 'us' });
}
