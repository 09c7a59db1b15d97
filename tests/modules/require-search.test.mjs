import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { project } from './fixtures/project.mjs';

const named = (...names) => Object.fromEntries(names.map((name) => [name, `module.exports = '${name}';`]));
const { path, load, require } = project({
  ...named('app/index.js', 'app.js', 'view.jsx', 'view/index.js', 'a.spec.js', 'extra/tool.js', 'node_modules/tool.js'),
  'app/lib/up.mts': "export { default } from '..';",
  'own.cjs': 'module.exports = module;',
  'first.json': {},
  'second.json': {},
  'getters.cjs': `const inner = { a: 1 }; let missing;
    const run = () => (globalThis.ran = true);
    module.exports = { plain: 1, get lazy() { return run(); }, get passed() { return inner.a; } };
    Object.defineProperty(module.exports, 'old', { enumerable: true, get() { run(); return 2; } });
    Object.defineProperty(module.exports, 'a', { enumerable: true, get: function () { return inner['a']; } });
    Object.defineProperty(module.exports, 'throws', { enumerable: true, get: () => missing.b });`,
  'asks.mjs': "import { old } from './getters.cjs'; export default old;",
});

for (const [from, specifier] of [
  ['app/lib/a.js', '..'],
  ['app/a.js', '.'],
  ['app/lib/b/a.js', '../..'],
  ['a.js', './app/.'],
]) {
  assert.equal(createRequire(path(from))(specifier), 'app/index.js');
}
assert.equal(require('./app'), 'app.js');
assert.equal((await load('./app/lib/up.mts')).default, 'app/index.js');

assert.equal(require('./view'), 'view/index.js');
require.extensions['.jsx'] = require.extensions['.js'];
assert.equal(require('./view'), 'view.jsx');
require.extensions['.spec.js'] = (module) => (module.exports = 'longest');
assert.equal(require('./a.spec.js'), 'longest');

const own = require('./own.cjs');
assert.equal(own.require('tool'), 'node_modules/tool.js');
own.paths.unshift(path('extra'));
assert.equal(own.require('tool'), 'extra/tool.js');
assert.equal(require('tool'), 'node_modules/tool.js');
own.paths = [];
assert.throws(() => own.require('tool'), { code: 'MODULE_NOT_FOUND' });

const json = async (specifier) => (await load(specifier, { with: { type: 'json' } })).default;
assert.equal(require('./first.json'), await json('./first.json'));
assert.equal(await json('./second.json'), require('./second.json'));
assert.notEqual(await json('./first.json?again'), require('./first.json'));

const { default: _, 'module.exports': __, ...names } = await load('./getters.cjs');
assert.deepEqual(names, { a: 1, passed: 1, plain: 1, throws: undefined });
assert.equal(globalThis.ran, undefined);
assert.equal((await load('./asks.mjs')).default, 2);

assert.equal(import.meta.resolve('./a^b|c'), new URL('./a^b|c', import.meta.url).href);
