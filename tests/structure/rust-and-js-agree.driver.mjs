// What Rust and JavaScript both spell out: the shared cells, the built-in functions that Rust calls, and the kinds of
// agents that it starts. worker/src/tests.rs compares the bindings.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../../', import.meta.url));
const read = (path) => readFileSync(root + path, 'utf8');
const all = (text, pattern) => [...text.matchAll(pattern)];
const filesIn = (folder, ending) =>
  readdirSync(root + folder, { recursive: true })
    .filter((file) => file.endsWith(ending))
    .map((file) => ({ path: `${folder}/${file}`, text: read(`${folder}/${file}`) }));

/** Runs a module of js/core/ that requires nothing. */
function evaluate(id) {
  const module = {};
  new Function('module', read(`js/${id}.js`))(module);
  return module.exports;
}

function assertExported(id, name, place) {
  const path = [`js/${id}.js`, `js/${id}/index.js`].find((each) => existsSync(root + each));
  assert.ok(path, `${place} names the module ${id}, which does not exist`);
  const exported = read(path).split('\nmodule.exports =')[1];
  if (name) assert.match(exported, new RegExp(`\\b${name}\\b`), `${place} calls ${name}, which ${id} does not export`);
}

// The cells.
const { memory, times, counts, ...indexes } = evaluate('core/cells');
const fields = all(read('runtime/src/event_loop/cells.rs'), /_?(\w+): Cell<(f64|i32)>/g);
const indexed = (type) => fields.filter((field) => field[2] === type).map((field, i) => [field[1].toUpperCase(), i]);
assert.deepEqual(Object.entries(indexes), [...indexed('f64'), ...indexed('i32')]);
assert.deepEqual(
  fields.map((field) => field[2]),
  [...Array(times.length).fill('f64'), ...Array(counts.length).fill('i32')],
);
assert.equal(memory.byteLength, times.byteLength + counts.byteLength);

// The entry points.
const rust = ['cli', 'natives', 'runtime', 'worker'].flatMap((folder) => filesIn(folder, '.rs'));
const constants = new Map(
  rust.flatMap(({ text }) => all(text, /const (\w*MODULE): &str = "(.*)"/g)).map(([, name, id]) => [name, id]),
);
const CALL = /(?:(?:call|run)_builtin\(\s*scope,|post_call\()\s*("[^"]+"|[A-Z_]+),\s*("\w+"|\w+)/g;

/** For a call whose export is a variable: the names that the function around it chooses from, or is given. */
function namesPassed({ path, text }, index) {
  const { 1: wrapper, index: start } = all(text.slice(0, index), /\bfn (\w+)/g).at(-1);
  const folder = path.slice(0, path.lastIndexOf('/'));
  const given = rust
    .filter((file) => file.path.startsWith(folder))
    .flatMap((file) => all(file.text, new RegExp(`\\b${wrapper}\\(\\s*(?:\\w+,\\s*)?"(\\w+)"`, 'g')));
  return [...all(text.slice(start, index), /=> "(\w+)"/g), ...given].map((match) => match[1]);
}

let calls = 0;
for (const file of rust) {
  const { path, text } = file;
  for (const [, id] of all(text, /"((?:core|base|agents|web|node)\/[\w/-]+)"/g)) assertExported(id, undefined, path);
  for (const [, id] of all(text, /hand_port\(.*"(.*)"/g)) assertExported(id, 'connect', path);
  for (const { 1: module, 2: name, index } of all(text, CALL)) {
    const names = name.startsWith('"') ? [JSON.parse(name)] : namesPassed(file, index);
    assert.ok(names.length > 0, `${path} calls an export whose name this test cannot find`);
    for (const each of names) assertExported(constants.get(module) ?? JSON.parse(module), each, path);
    calls += names.length;
  }
}
assert.ok(calls >= 25, `found only ${calls} calls`);
for (const { path, text } of filesIn('js', '.js')) {
  for (const [, id] of all(text, /binding\('agents'\)\.connect\(.*'(.*)'\)/g)) assertExported(id, 'connect', path);
}
const hooks = all(read('runtime/src/agent/realm.rs'), /hook\(scope, "(\w+)"\)/g);
assert.ok(hooks.length > 0);
for (const [, name] of hooks) assertExported('core', name, 'realm.rs');

// The kinds.
const { KINDS } = evaluate('core/agent-kinds');
for (const [kind, { entry }] of Object.entries(KINDS)) if (entry) assertExported(entry, 'start', `The kind ${kind}`);
const starters = rust.filter(({ path }) => /^(cli|worker)\//.test(path));
const started = starters.flatMap(({ text }) => all(text, /(?:"kind": |\["kind"\].*?json!\()"(\w+)"/g));
assert.ok(started.length >= 4);
for (const [, kind] of started) assert.ok(kind in KINDS, `Rust starts the unknown kind ${kind}`);
for (const [, trait] of all(read('worker/src/children.rs'), /\.field\(1, "(\w+)"\)/g))
  assert.ok(trait in KINDS.main, trait);
