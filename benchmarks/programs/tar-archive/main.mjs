// Packs the source and examples of three.js with gzip, and unpacks them.
import fs from 'node:fs';
import * as tar from 'tar';
import { digest, installed, temporaryFolder } from '../common.mjs';
const folder = temporaryFolder(),
  file = `${folder}/three.tar.gz`;
await tar.create({ file, gzip: true, cwd: installed('three') }, ['src', 'examples', 'build']);
await tar.extract({ file, cwd: folder });
const names = fs
  .readdirSync(folder, { recursive: true })
  .filter((name) => name.endsWith('.js'))
  .sort();
console.log(names.length, digest(names.map((name) => digest(fs.readFileSync(`${folder}/${name}`))).join()));
