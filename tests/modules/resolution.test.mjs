import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { project } from './fixtures/project.mjs';

const says = (text) => `module.exports = ${JSON.stringify(text)};`;
const { path, write, load, require } = project({
  'package.json': { name: 'app', exports: './self.cjs', imports: { '#util': './util.cjs', '#path': 'path' } },
  'self.cjs': says('self'),
  'util.cjs': says('util'),
  'node_modules/dual/package.json': {
    exports: {
      '.': { browser: './browser.js', node: { import: './import.js', require: './require.js' } },
      './list': [{ worklet: './browser.js' }, './import.js'],
      './parts/*': './lib/*.js',
      './outside': '../../self.cjs',
    },
  },
  'node_modules/dual/import.js': says('import'),
  'node_modules/dual/require.js': says('require'),
  'node_modules/dual/lib/a.js': says('a'),
  'node_modules/@scope/old/package.json': '\ufeff{ "main": "lib/main", "module": "esm.js" }\r\n',
  'node_modules/@scope/old/lib/main.js': says('main'),
  'node_modules/plain/index.js': says('index'),
  'node_modules/typed/package.json': { type: 'module', main: 'index.js' },
  'node_modules/typed/index.js': "export { default } from './cjs/index.js';",
  'node_modules/typed/cjs/package.json': { type: 'commonjs' },
  'node_modules/typed/cjs/index.js': says('nested type'),
  'node_modules/broken/package.json': '{ "main": ',
  'node_modules/broken/index.js': '',
  'node_modules/.pnpm/linked@1/node_modules/linked/index.js': "module.exports = require('private');",
  'node_modules/.pnpm/linked@1/node_modules/private/index.js': says('private'),
  'detected.js': 'export default "module";',
  'awaits.js': 'const require = await 1; globalThis.awaited = require;',
  'a?b.js': says('question'),
});
symlinkSync('.pnpm/linked@1/node_modules/linked', path('node_modules/linked'));

for (const [specifier, expected] of Object.entries({
  app: 'self',
  '#util': 'util',
  'dual/list': 'import',
  'dual/parts/a': 'a',
  '@scope/old': 'main',
  plain: 'index',
  linked: 'private',
})) {
  assert.equal((await load(specifier)).default, expected);
  assert.equal(require(specifier), expected);
}
assert.equal((await load('dual')).default, 'import');
assert.equal(require('dual'), 'require');
assert.equal((await load('#path')).sep, '/');
assert.equal((await load('typed')).default, 'nested type');
assert.equal((await load('./detected.js')).default, 'module');
await load('./awaits.js');
assert.equal(globalThis.awaited, 1);
assert.equal(require('./a?b.js'), 'question');
assert.equal(require('@scope/old/lib/main'), 'main');
assert.equal(require.resolve('linked'), path('node_modules/.pnpm/linked@1/node_modules/linked/index.js'));
const paths = [path('none'), path('node_modules/dual/lib')];
assert.equal(require.resolve('./a', { paths }), path('node_modules/dual/lib/a.js'));

for (const [specifier, code] of Object.entries({
  'dual/import.js': 'ERR_PACKAGE_PATH_NOT_EXPORTED',
  'dual/outside': 'ERR_INVALID_PACKAGE_TARGET',
  '#none': 'ERR_PACKAGE_IMPORT_NOT_DEFINED',
  broken: 'ERR_INVALID_PACKAGE_CONFIG',
})) {
  await assert.rejects(load(specifier), { code }, specifier);
  assert.throws(() => require(specifier), { code }, specifier);
}
await assert.rejects(load('@scope/old/lib/main'), { code: 'ERR_MODULE_NOT_FOUND' });
assert.throws(() => require('private'), { code: 'MODULE_NOT_FOUND', message: /^Cannot find module 'private'/ });

// A miss is not remembered.
assert.throws(() => require('./later'), { code: 'MODULE_NOT_FOUND' });
write('later.js', says('later'));
assert.equal(require('./later'), 'later');
