import assert from 'node:assert/strict';
import { project } from './fixtures/project.mjs';

const { load, require } = project({
  'types.ts': 'export interface Point { x: number }',
  'shapes.ts': `import { Point } from './types.ts';
export enum Color { Red, Green = 'g'.length + 1 }
export const enum Size { Small = 's' }
export namespace Units { export const metre: number = 1; }

interface Unused {
  field: string;
}

export class Box<T> {
  declare brand: string;
  constructor(private readonly content: T, public at?: Point) {}
  open(this: Box<T>, 이유: string): never { throw new Error(이유 as string); }
}
`,
  'loose.mts': "export { Color } from './shapes.js'; export { Size } from './shapes';",
  'legacy.cts': "import path = require('node:path'); import type { Point } from './types.ts'; export = path.sep;",
  'untyped.ts': `import type { Point } from './types.ts';
const x: number = 3;
exports.fail = (): void => { null!.x; };`,
  'unparsable.ts': 'type A = 1;\n\nlet x: = 2;',
  'redeclared.mts': 'type A = 1;\n\nlet x: A = 1;\nlet x: A = 1;',
  'deep.mts': `export default ${'('.repeat(50_000)}1${')'.repeat(50_000)};`,
  'deeper.mts': `export default ${'['.repeat(50_000)}${']'.repeat(50_000)};`,
});

const { Box, Color, Units } = await load('./shapes.ts');
assert.deepEqual([Color.Green, Color[0], Units.metre], [2, 'Red', 1]);
assert.deepEqual({ ...new Box(1, 2) }, { content: 1, at: 2 });
assert.throws(() => new Box().open('why'), { stack: /^Error: why\n {4}at Box\.open \(file:.*shapes\.ts:13:49\)/ });
assert.equal((await load('./loose.mts')).Size.Small, 's');
assert.equal(require('./legacy.cts'), '/');
assert.throws(require('./untyped').fail, { stack: /untyped\.ts:3:36/ });

await assert.rejects(load('./unparsable.ts'), { name: 'SyntaxError', stack: /unparsable\.ts:3:8/ });
await assert.rejects(load('./redeclared.mts'), { name: 'SyntaxError', stack: /redeclared\.mts:4:5/ });
assert.equal((await load('./deep.mts')).default, 1);
await assert.rejects(load('./deeper.mts'), RangeError);
