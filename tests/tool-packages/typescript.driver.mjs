import assert from 'node:assert/strict';
import { project } from './fixtures/project.mjs';

const compilerOptions = { module: 'nodenext', lib: ['es5'], types: [], strict: true };
const files = {
  'tsconfig.json': JSON.stringify({ compilerOptions }),
  'main.ts': "import { Color } from './color.js';\ndeclare const console: any;\nconsole.log(Color[1]);",
  'color.ts': 'export enum Color { Red, Green }',
};

for (const type of ['commonjs', 'module']) {
  const { runTool } = project({ ...files, 'package.json': JSON.stringify({ type }) });
  assert.equal(await runTool(0, 'tsx', 'main.ts'), 'Green\n');
}

const { runTool } = project({
  ...files,
  'package.json': '{}',
  'main.ts': files['main.ts'].replace('color.js', 'color'),
  'wrong.ts': "const count: number = 'one';",
});
assert.equal(await runTool(0, 'ts-node', 'main.ts'), 'Green\n');
assert.match(await runTool(1, 'ts-node', 'wrong.ts'), /TS2322/);
