import assert from 'node:assert/strict';
import { project } from './fixtures/project.mjs';
import { cases } from './fixtures/typescript-cases.mjs';

const { load, write } = project({
  'place.mts': `namespace 이름 {
  // A comment.
  export let n: number = 1;
  export enum E { A, B = n }
  export function fail(): never { n++; throw new Error('here'); }
}
export default 이름.fail;`,
  'sites.mts': `import { getCallSites } from 'node:util';
interface Gone {
  a: 1;
}
export default (options?: object) => getCallSites(options)[0].lineNumber;`,
  'requires.mts': `import path = require('node:path'); import Type = require('./absent');
    export import os = require('node:os'); export default path.sep as Type;`,
  'decorator.mts': 'type A = 1;\n\nclass B { @mark method() {} }',
  'accessor.mts': 'type A = 1;\n\nclass B { accessor a = 1 }',
});

for (const [name, [source, expected]] of Object.entries(cases)) {
  write(`${name}.mts`, source);
  assert.deepEqual(JSON.parse(JSON.stringify((await load(`./${name}.mts`)).default)), expected, name);
}

assert.throws((await load('./place.mts')).default, { stack: /place\.mts:5:46/ });
const required = await load('./requires.mts');
assert.deepEqual([required.default, required.os.EOL], ['/', '\n']);
const line = (await load('./sites.mts')).default;
assert.deepEqual([line(), line({ sourceMap: true }), line({ sourceMap: false })], [5, 5, 2]);
for (const name of ['decorator', 'accessor']) {
  await assert.rejects(load(`./${name}.mts`), { name: 'SyntaxError', stack: new RegExp(`${name}\\.mts:3:`) });
}
