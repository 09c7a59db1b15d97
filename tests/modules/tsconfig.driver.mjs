import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';

const runtime = (name) =>
  `exports.Fragment = 'F'; exports.jsx = exports.jsxs = (type, props) => ['${name}', type, props];`;
const cwd = tempFolder({
  'node_modules/react/package.json': '{ "exports": { "./jsx-runtime": "./jsx-runtime.js" } }',
  'node_modules/react/jsx-runtime.js': runtime('react'),
  'node_modules/ui/package.json': '{ "exports": { "./jsx-runtime": "./jsx-runtime.js" } }',
  'node_modules/ui/jsx-runtime.js': runtime('ui'),
  'h.ts': 'export const h = (type: string, props: unknown) => ["h", type, props];',
  'plain.jsx': 'console.log(JSON.stringify(<a b="c" />))',
  'pragma.tsx': '/** @jsx h */\nimport { h } from "./h";\nenum E { A }\nconsole.log(JSON.stringify(<a b={E.A} />))',
  'standard.ts': 'const d = () => {};\nclass A {\n  @d m() {}\n}',
  'app/base.json': `\ufeff{ // shared\r\n "compilerOptions": { "baseUrl": "src", "paths": { "@/*": ["lib/*"], }, "target": "ES2020",
    "experimentalDecorators": true, "emitDecoratorMetadata": true, }, }`,
  'app/tsconfig.json':
    '{ "extends": "./base", /* own */ "compilerOptions": { "jsx": "react-jsx", "jsxImportSource": "ui" } }',
  'app/src/lib/view.tsx': 'export const view = (n: number) => <>{n}</>;',
  'app/src/two.ts': 'export const two = 2;',
  'app/src/paths.ts':
    'import { view } from "@/view"; import { two } from "two"; console.log(JSON.stringify(view(two)))',
  'app/src/paths.cts': 'console.log(JSON.stringify(require("@/view").view(3)))',
  ...Object.fromEntries(
    ['cts', 'mts'].map((extension) => [
      `app/src/decorated.${extension}`,
      `const seen: string[] = [];
Reflect.metadata = (key: string, value: any) => () => void seen.push(key + ' ' + [value].flat().map((it) => it?.name));
const doubled = (target: any, key: string) => { let n = 0; Object.defineProperty(target, key, { get: () => n, set: (v) => (n = 2 * v) }); };
const inject = (_: any, __: any, index: number) => void seen.push('parameter ' + index);
const named = (target: any) => class extends target { name = 'replaced' };
@named class A {
  @doubled n: number = 2;
  constructor(@inject private when: Date) {}
  fail() { return new Error(); }
}
const a = new A(new Date(0));
console.log(a.n, a.name, +a.when, seen.join(), a.fail().stack.match(/:\\d+:\\d+/)[0]);`,
    ]),
  ),
  'empty/tsconfig.json': '',
  'empty/view.jsx': 'console.log(JSON.stringify(<a />))',
  'blank/base.json': '// nothing yet\n',
  'blank/tsconfig.json': '{ "extends": "./base.json", "compilerOptions": { "jsxImportSource": "ui" } }',
  'blank/view.tsx': 'console.log(JSON.stringify(<a />))',
  'broken/tsconfig.json': '{ "compilerOptions": ',
  'broken/fine.ts': 'console.log(1 as number)',
  'broken/view.tsx': '<a />',
});

const decorated = '4 replaced 0 design:type Number,design:paramtypes Date,parameter 0 :9:19';
for (const [file, expected] of Object.entries({
  'plain.jsx': '["react","a",{"b":"c"}]',
  'pragma.tsx': '["h","a",{"b":0}]',
  'app/src/paths.ts': '["ui","F",{"children":2}]',
  'app/src/paths.cts': '["ui","F",{"children":3}]',
  'app/src/decorated.cts': decorated,
  'app/src/decorated.mts': decorated,
  'empty/view.jsx': '["react","a",{}]',
  'blank/view.tsx': '["ui","a",{}]',
  'broken/fine.ts': '1',
})) {
  const { stdout, stderr } = await run(['run', file], { cwd });
  assert.equal(stdout.trim(), expected, `${file}: ${stdout}${stderr}`);
}
assert.match((await run(['run', 'standard.ts'], { cwd })).stderr, /standard\.ts:3:3[^]*standard decorators/);
assert.match((await run(['run', 'broken/view.tsx'], { cwd })).stderr, /tsconfig\.json could not be read/);
