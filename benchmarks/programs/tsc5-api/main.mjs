import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript5';
import { project } from '../project.mjs';
const dir = project(40, 'ts');
fs.appendFileSync(`${dir}/src/m3.ts`, 'export const wrong: string = 5;\n');
const program = ts.createProgram([`${dir}/src/index.ts`], {
  strict: true,
  declaration: true,
  sourceMap: true,
  outDir: `${dir}/out`,
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.NodeNext,
  types: [],
});
program.emit();
for (const d of ts.getPreEmitDiagnostics(program))
  console.log(path.basename(d.file.fileName), d.code, ts.flattenDiagnosticMessageText(d.messageText, ' '));
console.log(fs.readdirSync(`${dir}/out`).length, 'files');
