import assert from 'node:assert/strict';
import vm from 'node:vm';

const context = vm.createContext(Object.create(null));
const run = (code) => vm.runInContext(code, context);

assert.equal(run('Error.prepareStackTrace'), undefined);
Error.prepareStackTrace = (error) => `main ${error.message}`;
assert.equal(run('new TypeError("a").stack'), 'main a');
assert.ok(run('Error.prepareStackTrace instanceof Function'));
run('var saved = Error.prepareStackTrace; Error.prepareStackTrace = () => "own"');
assert.equal(run('new Error().stack'), 'own');
run('Error.prepareStackTrace = saved');
Error.prepareStackTrace = undefined;
assert.match(run('new Error("b").stack'), /^Error: b\n +at /);

// A sandbox that brings our Error does not have it changed.
vm.createContext({ Error, Object: null });
assert.ok('value' in Object.getOwnPropertyDescriptor(Error, 'prepareStackTrace'));
