// Formats two folders of three.js.
import fs from 'node:fs/promises';
import { format } from 'prettier';
import { digest, installed } from '../common.mjs';
const texts = [];
for (const folder of ['three/src/math', 'three/src/core'].map(installed)) {
  for (const name of (await fs.readdir(folder)).filter((name) => name.endsWith('.js')).sort()) {
    texts.push(await format(await fs.readFile(`${folder}/${name}`, 'utf8'), { filepath: name }));
  }
}
console.log(texts.length, digest(texts.join('')));
