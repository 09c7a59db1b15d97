import assert from 'node:assert/strict';
import { project } from './fixtures/project.mjs';

const JSON_TYPE = { with: { type: 'json' } };
const { root, path, url, load } = project({
  'meta.mjs': 'export default import.meta;',
  'even.mjs': "import { odd } from './odd.mjs'; export const even = (n) => n === 0 || odd(n - 1);",
  'odd.mjs': "import { even } from './even.mjs'; export function odd(n) { return n !== 0 && even(n - 1); }",
  'slow.mjs': 'export const value = await new Promise((done) => setTimeout(done, 1, 42));',
  'uses-slow.mjs': "import { value } from './slow.mjs'; export default value + 1;",
  'data.json': '\ufeff{"a": [1, 2]}',
  'uses-json.mjs': "import data from './data.json' with { type: 'json' }; export default data;",
  'throws.mjs': "throw new RangeError('once');",
  'windows.mjs': '#!/usr/bin/env heddle\r\nexport default "é€😀";\r\n',
  'bom.mjs': '\ufeffexport default 1;',
  'empty.mjs': '',
  'a#b?.mjs': 'export default "odd name";',
  'notes.txt': 'text',
  'folder/index.js': '',
  'bad-link.mjs': "\nimport { nothing } from './bom.mjs';",
});

assert.equal(import.meta.main, true);
const meta = (await load('./meta.mjs')).default;
assert.deepEqual([meta.url, meta.filename, meta.dirname, meta.main], [url('meta.mjs'), path('meta.mjs'), root, false]);
assert.equal(meta.resolve('./missing.mjs'), url('missing.mjs'));
assert.equal(meta.resolve('fs'), 'node:fs');
assert.throws(() => meta.resolve('no-such-package'), { code: 'ERR_MODULE_NOT_FOUND' });

// One module for each URL, however it is spelled.
assert.equal((await load(path('meta.mjs').replace('%', '%25'))).default, meta);
assert.equal((await load('./folder/../meta.mjs')).default, meta);
assert.equal((await load('./meta.mjs?v=2#top')).default.url, `${url('meta.mjs')}?v=2#top`);

assert.equal((await load('./even.mjs')).even(10), true);
const [first, second] = await Promise.all([load('./uses-slow.mjs'), load('./uses-slow.mjs')]);
assert.equal(first, second);
assert.equal(first.default, 43);

assert.deepEqual((await load('./uses-json.mjs')).default, { a: [1, 2] });
assert.equal((await load('./data.json', JSON_TYPE)).default, (await load('./uses-json.mjs')).default);
assert.equal((await load('./windows.mjs')).default, 'é€😀');
assert.equal((await load('./bom.mjs')).default, 1);
assert.deepEqual(Object.keys(await load('./empty.mjs')), []);
assert.equal((await load(url('a#b?.mjs'))).default, 'odd name');

assert.equal((await load('data:text/javascript,import { sep } from "node:path"; export default sep')).default, '/');
assert.equal((await load(`data:text/javascript;base64,${btoa('export default 7')}`)).default, 7);
assert.deepEqual((await load('data:application/json,[1]', JSON_TYPE)).default, [1]);
assert.equal((await new Function('return import("./fixtures/project.mjs")')()).project, project);

const thrown = await load('./throws.mjs').catch((error) => error);
assert.ok(thrown instanceof RangeError);
assert.equal(await load('./throws.mjs').catch((error) => error), thrown);

for (const [specifier, code, options] of [
  ['./missing.mjs', 'ERR_MODULE_NOT_FOUND'],
  ['./meta', 'ERR_MODULE_NOT_FOUND'],
  ['./folder', 'ERR_UNSUPPORTED_DIR_IMPORT'],
  ['./notes.txt', 'ERR_UNKNOWN_FILE_EXTENSION'],
  ['./data.json', 'ERR_IMPORT_ATTRIBUTE_MISSING'],
  ['./bom.mjs', 'ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE', JSON_TYPE],
  ['./bom.mjs', 'ERR_IMPORT_ATTRIBUTE_UNSUPPORTED', { with: { type: 'css' } }],
  ['node:nothing', 'ERR_UNKNOWN_BUILTIN_MODULE'],
  ['node:internal/errors', 'ERR_UNKNOWN_BUILTIN_MODULE'],
  ['core/loop', 'ERR_MODULE_NOT_FOUND'],
  ['gopher://localhost/a.mjs', 'ERR_UNSUPPORTED_ESM_URL_SCHEME'],
]) {
  await assert.rejects(load(specifier, options), { code }, specifier);
}
await assert.rejects(load('./bad-link.mjs'), { name: 'SyntaxError', stack: /bad-link\.mjs:2/ });

const blobUrl = URL.createObjectURL(new Blob(['export default "blob"'], { type: 'text/javascript' }));
assert.equal((await import(blobUrl)).default, 'blob');
