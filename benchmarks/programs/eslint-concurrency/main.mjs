import fs from 'node:fs';
import { ESLint } from 'eslint';
import { project } from '../project.mjs';
const cwd = project(200);
fs.writeFileSync(
  `${cwd}/eslint.config.js`,
  `import js from '${import.meta.resolve('@eslint/js')}';
export default [js.configs.recommended, { rules: { eqeqeq: 'error', 'prefer-const': 'error', complexity: ['warn', 3] } }];`,
);
const results = await new ESLint({ cwd, concurrency: 2 }).lintFiles(['src']);
const counts = {};
for (const { messages } of results) for (const { ruleId } of messages) counts[ruleId] = (counts[ruleId] ?? 0) + 1;
console.log(results.length, JSON.stringify(Object.entries(counts).sort()));
