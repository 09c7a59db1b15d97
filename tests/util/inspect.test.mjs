import assert from 'node:assert/strict';
import { inspect, format } from 'node:util';

const shows = (value, text, options) => assert.equal(inspect(value, options), text);

class Point {
  x = 1;
}
class Stack extends Array {}

shows(['a\n', "it's", -0, 1n, Symbol('s')], `[ 'a\\n', "it's", -0, 1n, Symbol(s) ]`);
shows({ 'a-b': new Point(), f() {}, Point }, "{ 'a-b': Point { x: 1 }, f: [Function: f], Point: [class Point] }");
shows(Stack.of(1), 'Stack(1) [ 1 ]');
shows(Object.assign(Object.create(null), { a: 1 }), '[Object: null prototype] { a: 1 }');
shows(Object.assign([], { 3: 1, length: 1e9, key: 2 }), '[ <3 empty items>, 1, <999999996 empty items>, key: 2 ]');
shows(new Map([[{ a: 1 }, new Set([2])]]), 'Map(1) { { a: 1 } => Set(1) { 2 } }');
shows(new Map([[1, 2]]).entries(), '[Map Entries] { [ 1, 2 ] }');
shows([Promise.resolve(1), new Promise(() => {})], '[ Promise { 1 }, Promise { <pending> } ]');
shows([new Date(0), /a/g, Object('s')], "[ 1970-01-01T00:00:00.000Z, /a/g, [String: 's'] ]");
shows([new Int8Array(2), Buffer.from('hi')], '[ Int8Array(2) [ 0, 0 ], <Buffer 68 69> ]');
shows(
  Array.from({ length: 7 }, (_, i) => i * 2),
  '[\n  0,  2,  4, 6,\n  8, 10, 12\n]',
);
shows({ a: 'x'.repeat(40), b: 'y'.repeat(40) }, `{\n  a: '${'x'.repeat(40)}',\n  b: '${'y'.repeat(40)}'\n}`);
shows({ a: [1, 2, 3] }, '{ a: [ 1, ... 2 more items ] }', { maxArrayLength: 1 });
shows({ a: 'b' }, "{ a: \x1b[32m'b'\x1b[39m }", { colors: true });
shows(new TextDecoder(), "TextDecoder { encoding: 'utf-8', fatal: false, ignoreBOM: false }");
shows([{ [inspect.custom]: (depth) => `depth ${depth}` }], '[ depth 1 ]');

const cycle = { list: [] };
cycle.list.push(cycle);
shows(cycle, '<ref *1> { list: [ [Circular *1] ] }');

// Looking runs neither a getter nor a trap, unless asked.
const lazy = {
  get value() {
    return 1;
  },
};
shows(lazy, '{ value: [Getter] }');
shows(lazy, '{ value: [Getter: 1] }', { getters: true });
shows(new Proxy({ a: 1 }, { get: assert.fail, ownKeys: assert.fail }), 'Proxy({ a: 1 })');

class ParseError extends Error {}
const failure = inspect(Object.assign(new ParseError('outer', { cause: new TypeError('inner') }), { line: 3 }));
assert.match(failure, /^ParseError: outer\n {4}at [^]* \{\n {2}line: 3,\n {2}\[cause\]: TypeError: inner\n {6}at /);

let chain = {};
for (let i = 0; i < 100_000; i++) chain = { chain };
assert.match(inspect(chain, { depth: null }), /nested too deeply/);

assert.equal(
  format('%s %i %f %O%c %% %s', { a: { b: 1 } }, '4.5', '4.5x', 'a', 'color: red'),
  "{ a: [Object] } 4 4.5 'a' % %s",
);
assert.equal(format('%j', cycle, 'rest', 1), '[Circular] rest 1');
