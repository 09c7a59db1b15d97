import assert from 'node:assert/strict';
import fs from 'node:fs';
import Module, { SourceMap, createRequire, findPackageJSON, stripTypeScriptTypes } from 'node:module';
import { tmpdir } from 'node:os';

using folder = fs.mkdtempDisposableSync(`${fs.realpathSync(tmpdir())}/heddle-test-`);
const root = `${folder.path}/node_modules/@a/b`;
fs.mkdirSync(root, { recursive: true });
fs.writeFileSync(`${root}/package.json`, '{}');
fs.writeFileSync(`${root}/index.js`, 'module.exports = typeof injected');
assert.equal(findPackageJSON('@a/b/deep', `${folder.path}/main.js`), `${root}/package.json`);
assert.equal(findPackageJSON(`${root}/index.js`), `${root}/package.json`);

process.env.NODE_PATH = `${folder.path}/node_modules`;
Module._initPaths();
Module.wrapper[0] += 'const injected = 1;';
assert.equal(createRequire(import.meta.url)('@a/b'), 'number');

assert.equal(new Function(`${stripTypeScriptTypes('const a: number = 1 as 1')}; return a`)(), 1);
assert.throws(() => stripTypeScriptTypes('const a: = 1'), { code: 'ERR_INVALID_TYPESCRIPT_SYNTAX' });

const map = new SourceMap({ version: 3, sources: ['a.ts'], names: ['f'], mappings: 'AAAA;EAEEA' });
assert.deepEqual(map.findOrigin(2, 4), { name: 'f', fileName: 'a.ts', lineNumber: 3, columnNumber: 4 });
