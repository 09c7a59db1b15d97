import assert from 'node:assert/strict';
import vm from 'node:vm';

assert.equal(vm.runInThisContext('var counter = 1; let hidden = 2; counter + hidden'), 3);
const script = new vm.Script('++counter + hidden');
assert.deepEqual([script.runInThisContext(), script.runInThisContext(), globalThis.counter], [4, 5, 3]);

const place = { filename: 'page.js', lineOffset: 10 };
assert.throws(() => vm.runInThisContext('\nthrow new Error()', place), { stack: /page\.js:12:7/ });
assert.throws(() => new vm.Script('\n)', place), { name: 'SyntaxError', stack: /page\.js:12/ });

assert.equal(vm.compileFunction('return a + b + c', ['a', 'b'], { contextExtensions: [{ c: 3 }] })(1, 2), 6);
assert.throws(() => vm.compileFunction('}); (function () {'), SyntaxError);
assert.throws(() => vm.compileFunction('', ['a, b']), { code: 'ERR_INVALID_ARG_VALUE' });

assert.equal(vm.isContext({}), false);
assert.throws(() => vm.runInNewContext('1'), { code: 'ERR_NOT_IMPLEMENTED' });
assert.throws(() => vm.runInThisContext('1', { timeout: 5 }), { code: 'ERR_NOT_IMPLEMENTED' });
