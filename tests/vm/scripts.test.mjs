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

// A cache serves only the text that it was made from, and only if it is whole.
const cachedData = new vm.Script('1 + 1').createCachedData();
assert.equal(new vm.Script('1 + 1', { cachedData }).cachedDataRejected, false);
const other = new vm.Script('2 + 2', { cachedData });
assert.deepEqual([other.cachedDataRejected, other.runInThisContext()], [true, 4]);
cachedData[cachedData.length - 9] ^= 1;
assert.equal(new vm.Script('1 + 1', { cachedData }).cachedDataRejected, true);

const importing = (importModuleDynamically) => vm.runInNewContext('import("node:os")', {}, { importModuleDynamically });
assert.equal(await importing(vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER), await import('node:os'));
assert.equal(await importing(() => import('node:fs')), await import('node:fs'));
await assert.rejects(importing(undefined), { code: 'ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING' });

const context = vm.createContext({ log: [] });
const initializeImportMeta = (meta) => (meta.url = 'here');
const main = new vm.SourceTextModule('import n from "n"; log.push(await n, import.meta.url)', {
  context,
  initializeImportMeta,
});
const number = new vm.SyntheticModule(['default'], () => number.setExport('default', 7), { context });
await main.link(() => number);
await main.evaluate();
assert.deepEqual(context.log, [7, 'here']);

// V8 would abort the process for these.
const parameters = Array.from({ length: 65_526 }, (_, i) => `p${i}`);
assert.throws(() => vm.compileFunction('', parameters), { code: 'ERR_OUT_OF_RANGE' });
assert.equal(vm.compileFunction('return p1', parameters.slice(1))(5), 5);
const importer = new vm.SourceTextModule('import "running"', { context });
const running = new vm.SourceTextModule('link()', { context });
importer.linkRequests([running]);
context.link = () => assert.throws(() => importer.instantiate(), { code: 'ERR_VM_MODULE_LINK_FAILURE' });
running.instantiate();
await running.evaluate();
importer.instantiate();
assert.equal(importer.status, 'linked');
assert.throws(() => number.setExport.call(importer, 'default', 1), { code: 'ERR_INVALID_THIS' });

const contextExtensions = [new Proxy({}, {})];
assert.throws(() => vm.compileFunction('', [], { contextExtensions }), { code: 'ERR_INVALID_ARG_VALUE' });
