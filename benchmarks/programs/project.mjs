// Writes a small generated project into a temporary folder, which is removed at exit.
import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from './common.mjs';

export function project(count, ext = 'js') {
  const dir = temporaryFolder();
  fs.mkdirSync(path.join(dir, 'src'));
  const t = (type) => (ext === 'ts' ? `: ${type}` : '');
  const names = Array.from({ length: count }, (_, i) => `m${i}`);
  for (const [i, name] of names.entries()) {
    let text = '';
    for (let k = 0; k < 12; k++) {
      text += `function step${k}(items${t('number[]')}, limit${t('number')})${t('number')} { let total = ${i}; const unused${k} = ${k};
  for (const item of items) { if (item % ${k + 2} == 0 && item < limit) { total += item * ${k + 1} } else { total -= 1 } }
  const summary = { total, count: items.length, label: "step ${k} of " + '${name}', top: items.filter(x => x > ${k}).map(x => x * 2) };
  return summary.total + summary.top.length }\n`;
    }
    text += `export function ${name}(items${t('number[]')})${t('number')} { return ${Array.from({ length: 12 }, (_, k) => `step${k}(items, 50)`).join(' + ')} }\n`;
    fs.writeFileSync(path.join(dir, 'src', `${name}.${ext}`), text);
  }
  fs.writeFileSync(
    path.join(dir, 'src', `index.${ext}`),
    names.map((n) => `import { ${n} } from './${n}.js';\n`).join('') +
      `globalThis.answer = [${names}].reduce((sum, f) => sum + f([1, 2, 3, 40, 60]), 0);\n`,
  );
  fs.writeFileSync(path.join(dir, 'package.json'), '{"type":"module"}');
  return dir;
}
