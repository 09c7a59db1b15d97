import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import v8 from 'node:v8';
import vm from 'node:vm';
import { collectUntil } from '../support/workers.mjs';

const sandbox = vm.createContext({ given: 1 });
vm.runInContext('var declared = given + 1; function f() {} this[0] = typeof process', sandbox);
assert.deepEqual({ ...sandbox, f: typeof sandbox.f }, { 0: 'undefined', given: 1, declared: 2, f: 'function' });
assert.throws(() => vm.runInNewContext('eval("1")', {}, { contextCodeGeneration: { strings: false } }), {
  name: 'EvalError',
});
assert.equal(vm.runInNewContext('Object.isFrozen(Object.freeze(this))', vm.constants.DONT_CONTEXTIFY), true);

// A clone belongs to the context that receives it, and is what V8's serializer would give.
const values = `[{ a: 1, b: { c: [1.5, 'x'] } }, [1, , 3], new Map([[1, {}]]), new Set([2]), new Date(5), /x/g, 5n,
  new Uint8Array([1, 2]), new DataView(new ArrayBuffer(2)), new ArrayBuffer(3), Object(1), new (class { p = 1 })()]`;
const foreign = vm.runInNewContext(values);
const { port1, port2 } = new MessageChannel();
for (let round = 0; round < 3; round++) {
  for (const value of foreign) {
    const expected = v8.deserialize(v8.serialize([value]));
    assert.deepEqual(structuredClone([value]), expected);
    assert.deepEqual(vm.runInNewContext('structuredClone([value])', { structuredClone, value }), expected);
    port1.postMessage([value]);
    assert.deepEqual(await new Promise((resolve) => (port2.onmessage = ({ data }) => resolve(data))), expected);
  }
}
port1.close();
assert.ok(structuredClone(vm.runInNewContext('new RangeError("r")')) instanceof RangeError);
for (const text of ['new WeakMap()', 'Promise.resolve()', '() => {}', 'new Proxy({}, {})']) {
  assert.throws(() => structuredClone([vm.runInNewContext(text)]), { name: 'DataCloneError' });
}

assert.match(String(readFileSync(vm.runInNewContext('Uint8Array').from(Buffer.from(import.meta.filename)))), /^import/);
const bytes = vm.runInNewContext('new Uint8Array([104, 105])');
assert.deepEqual([new TextDecoder().decode(bytes), `${Buffer.from(bytes.buffer)}`], ['hi', 'hi']);
assert.equal(createHash('md5').update(bytes).digest('hex'), '49f68a5c8493ec2c0bf489821c21fc3b');
assert.equal(vm.runInNewContext('try { read("/no/such") } catch (e) { e.code }', { read: readFileSync }), 'ENOENT');

// A global that loads on first use may first be read from another context.
assert.equal(vm.runInNewContext('typeof outer.URLPattern', { outer: globalThis }), 'function');

function deep() {
  try {
    return deep();
  } catch {
    return vm.runInNewContext('1');
  }
}
assert.equal(deep(), 1);

let collected = 0;
const registry = new FinalizationRegistry(() => collected++);
function useAndDrop() {
  const context = vm.createContext({}, { microtaskMode: 'afterEvaluate' });
  context.module = new vm.SourceTextModule('export default 1', { context });
  vm.runInContext('var self = this; Promise.resolve().then(() => self)', context);
  registry.register(context);
}
for (let i = 0; i < 20; i++) useAndDrop();
await collectUntil(() => collected >= 15);
