import assert from 'node:assert/strict';
import Module, { builtinModules, createRequire, isBuiltin } from 'node:module';
import { project } from './fixtures/project.mjs';

const { root, path, url, write, load, require } = project({
  'self.cjs': 'module.exports = { isExports: this === exports, __filename, __dirname, module }; return; throw 1;',
  'a.cjs': "exports.early = 1; exports.seenByB = require('./b.cjs').seen; exports.late = 2;",
  'b.cjs': "exports.seen = Object.keys(require('./a.cjs'));",
  'fails.cjs': 'globalThis.attempts = (globalThis.attempts ?? 0) + 1; throw new Error("no");',
  'data.json': { n: 1 },
  'bad.json': '{ n: 1 }',
  'addon.node': 'ELF',
  'umd.js': `(function (root, factory) { typeof exports === 'object' ? factory(exports) : factory(root.x = {}); })
    (this, function (exports) { exports.one = 1; exports['two'] = 2;
      Object.defineProperty(exports, 'three', { enumerable: true, value: 3 }); });`,
  'literal.cjs': `// exports.comment = 1
    const a = 1; module.exports = { a, b: { inner: [1, '}'] }, 'c': 3, d() {}, ...require('./umd.js') };`,
  'forwards.cjs': "module.exports = require('./literal.cjs');",
  'computed.cjs': "for (const key of ['x', 'y']) exports[key] = key;",
  'named.mjs': `// import { gone } from './computed.cjs';
    import all, { x, y as z } from './computed.cjs'; export default [all.x, x, z];`,
  'misnamed.mjs': "import { w } from './computed.cjs'; export default w;",
  'first.mjs': "globalThis.order = ['first'];",
  'second.cjs': "order.push('second');",
  'ordered.mjs': "import './first.mjs'; import './second.cjs'; order.push('third');",
  'esm.mjs': 'export let count = 0; export const add = () => ++count; export default "default";',
  'replaced.mjs': 'const value = 5; export { value as "module.exports" };',
  'async.mjs': 'await 0;',
  'throws.mjs': 'throw new TypeError("from a module");',
  'ring.mjs': "import './ring.cjs';",
  'ring.cjs': "require('./ring.mjs');",
  'dynamic.cjs': "module.exports = import('./esm.mjs');",
  'shout.txt': 'hello',
});

const own = require('./self.cjs');
assert.deepEqual([own.isExports, own.module.loaded], [true, true]);
assert.deepEqual([own.__filename, own.__dirname], [path('self.cjs'), root]);
assert.equal(require.cache[path('self.cjs')], own.module);
assert.equal((await load('./self.cjs')).default, own);
assert.deepEqual(require('./a.cjs').seenByB, ['early']);
assert.equal(createRequire(new URL(url('main.cjs')))('./data'), createRequire(`${root}/`)('./data.json'));
assert.throws(() => createRequire('./relative.js'), { code: 'ERR_INVALID_ARG_VALUE' });
assert.throws(() => require(7), { code: 'ERR_INVALID_ARG_TYPE' });
assert.throws(() => require('./bad.json'), { name: 'SyntaxError', message: /bad\.json: / });
assert.throws(() => require('./addon.node'), { code: 'ERR_DLOPEN_FAILED', message: /addon\.node/ });

assert.throws(() => require('./fails.cjs'), /no/);
assert.throws(() => require('./fails.cjs'), /no/);
assert.equal(globalThis.attempts, 2);

// An edit is seen even when it keeps the size and follows at once.
for (let version = 0; version < 10; version++) {
  write('edited.cjs', `module.exports = ${version};`);
  delete require.cache[path('edited.cjs')];
  assert.equal(require('./edited.cjs'), version);
}

const names = async (specifier) => Object.keys(await load(specifier)).join(' ');
assert.equal(await names('./umd.js'), 'default module.exports one three two');
assert.equal(await names('./forwards.cjs'), 'a b c d default module.exports one three two');
assert.equal((await load('./forwards.cjs')).three, 3);
assert.deepEqual((await load('./named.mjs')).default, ['x', 'x', 'y']);
await assert.rejects(load('./misnamed.mjs'), { name: 'SyntaxError', message: /'w'/, stack: /misnamed\.mjs:1/ });
await load('./ordered.mjs');
assert.deepEqual(globalThis.order, ['first', 'second', 'third']);

const esm = require('./esm.mjs');
(await require('./dynamic.cjs')).add();
assert.deepEqual([esm.count, esm.default, esm.__esModule], [1, 'default', true]);
assert.equal(require('./replaced.mjs'), 5);
assert.throws(() => require('./async.mjs'), { code: 'ERR_REQUIRE_ASYNC_MODULE' });
assert.throws(() => require('./throws.mjs'), TypeError);
await assert.rejects(load('./ring.mjs'), { code: 'ERR_REQUIRE_CYCLE_MODULE' });

require.extensions['.txt'] = (module, filename) => {
  module._compile(`module.exports = "${require('fs').readFileSync(filename, 'utf8').toUpperCase()}"`, filename);
};
assert.equal(require('./shout.txt'), 'HELLO');
assert.ok(own.module instanceof Module);
assert.ok(builtinModules.every(isBuiltin));
assert.deepEqual(['fs', 'node:fs', 'test', 'node:test', 'left-pad'].map(isBuiltin), [true, true, false, true, false]);
