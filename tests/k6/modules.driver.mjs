// Each user has its own instances of the script's modules, and its own globals.
import assert from 'node:assert/strict';
import { isRealK6, linesOf, runScript } from './fixtures/run-script.mjs';

const EACH =
  "export const options = { scenarios: { all: { executor: 'per-vu-iterations', vus: 3, iterations: 2, env: { OWN: 'x' } } } };";

const linked = await linesOf({
  'test.js': `#!/usr/bin/env k6
    import { sleep } from 'k6'
    import Shape, { count, increment, self, tag } from './lib/counter.js'
    import * as all from './lib/all.js'
    import { fromA } from './lib/a.js'
    import common, { named } from './lib/common.js'
    import { Level, typed } from './lib/typed.ts'
    const required = require('./lib/counter.js')
    ${EACH}
    const late = await Promise.resolve('late')
    export default () => {
      increment()
      sleep(0.01)
      if (__ITER === 1) console.log(JSON.stringify([
        { count }, all.renamed, all.inner.count, required.count, Object.keys(all), new Shape().sides, new all.Shape().sides,
        Shape.name, self(), tag\`t\`, fromA(), common, named, Level.High, typed(2), late, typeof missing,
      ]))
    }`,
  'lib/counter.js': `
    export let count = 0
    export function increment() { count++ }
    export function self() { return typeof this }
    export const tag = (parts) => parts[0]
    export default class { sides = 4 }`,
  'lib/all.js': `
    export * from './counter.js';
    export * as inner from './counter.js';
    export { default as Shape } from './counter.js';
    import { count } from './counter.js';
    export { count as renamed };`,
  'lib/a.js': `import { early } from './b.js'; export function hoisted() { return 'hoisted'; } export const fromA = () => early;`,
  'lib/b.js': `import { hoisted } from './a.js'; export const early = hoisted();`,
  'lib/common.js': `exports.named = this === exports; module.exports.text = open('./text.txt');`,
  'lib/text.txt': 'beside',
  'lib/typed.ts': `export enum Level { Low, High } export const typed = (n: number): number => n * 2;`,
});
const names = ['Shape', 'count', 'increment', 'inner', 'renamed', 'self', 'tag'];
const expected = [{ count: 2 }, 2, 2, 2, names, 4, 4, 'default', 'undefined', 't', 'hoisted'];
expected.push({ named: true, text: 'beside' }, true, 1, 4, 'late', 'undefined');
const sorted = (value) => (Array.isArray(value) ? value.toSorted() : value);
assert.deepEqual(
  linked.map((line) => JSON.parse(line).map(sorted)),
  Array(3).fill(expected),
);

const globals = await linesOf({
  'test.js': `
    import k6, { sleep, randomSeed } from 'k6';
    ${EACH}
    let calls = 0;
    globalThis.mine = __VU;
    k6.extra = __VU;
    const { parse } = JSON;
    JSON.parse = (text) => (calls++, parse(text));
    Object.defineProperty(String.prototype, 'owner', { value: __VU });
    randomSeed(7);
    const first = Math.random();
    export function setup() { mine = -1; return { runs: 0, at: undefined }; }
    export default function (data) {
      data.runs++;
      __ENV.SET = (__ENV.SET ?? '') + __VU;
      mine++;
      JSON.parse('1');
      if (__ITER === 0) randomSeed(7);
      sleep(0.01);
      let refusal;
      try { undeclared = 1; } catch (error) { refusal = error.name; }
      if (__ITER === 1)
        console.log(__VU, mine, global.mine, k6.extra, ''.owner, calls, data.runs, data.at, __ENV.SET, __ENV.OWN, refusal, Math.random() === first);
    }`,
});
assert.deepEqual(
  globals.sort(),
  [1, 2, 3].map((id) => `${id} ${id + 2} ${id + 2} ${id} ${id} 2 2 null ${id}${id} x ReferenceError true`),
);

const stages = await linesOf({
  'test.js': `
    import { check, group } from 'k6';
    import exec from 'k6/execution';
    const refuses = (fn) => { try { fn(); } catch (error) { return error instanceof GoError; } };
    const inInit = [() => check(1, {}), () => group('a', () => {}), () => exec.vu, () => exec.scenario, () => open('none')].map(refuses);
    export const options = { tags: { test: 'yes' }, scenarios: { one: { executor: 'shared-iterations', iterations: 2 } } };
    export default function () {
      if (__ITER === 0) return void (exec.vu.tags.own = 5);
      console.log(inInit, [() => open('test.js'), () => require('k6'), () => group('a::b', () => {})].map(refuses));
      group('a', () => group('b', () => console.log(exec.vu.tags.group, exec.vu.tags.own, exec.vu.tags.test)));
      const { vu, scenario, instance, test } = exec;
      console.log(vu.idInTest, vu.idInInstance, vu.iterationInScenario, scenario.name, scenario.executor, scenario.iterationInTest);
      console.log(instance.iterationsCompleted, instance.vusActive, instance.vusInitialized, test.options.scenarios.one.iterations);
      console.log('a "b"', null, { c: [1], f() {} }, new Error('d'), () => {}, 1n);
    }
    export function teardown() { console.log(__VU, typeof __ITER, exec.vu.tags.group); }`,
});
assert.deepEqual(stages, [
  '[true,true,true,true,true] [true,true,true]',
  '::a::b 5 yes',
  '1 1 1 one shared-iterations 1',
  '1 1 1 2',
  'a "b" null {"c":[1]} Error: d [object Function] 1',
  '0 undefined ::teardown',
]);

assert.deepEqual(await linesOf({ 'test.js': 'module.exports.default = () => console.log(__VU);' }), ['1']);

const unexported = await runScript({
  'test.js': "import 'k6'; import { no } from './a.js'; export default () => no;",
  'a.js': 'export {};',
});
assert.equal(unexported.status, 107);

if (!isRealK6) {
  const packaged = await linesOf({
    'test.js': `
      import { sleep } from 'k6';
      import next from 'old';
      import { slowly } from 'new';
      import { readFile } from 'node:fs/promises';
      ${EACH}
      export default async function () {
        next();
        const text = await readFile('text.txt', 'utf8');
        sleep(0.01);
        if (__ITER === 1) console.log(next(), text, await slowly(), (await import('./data.json')).default.a);
      }`,
    'text.txt': 'read',
    'data.json': '{ "a": 1 }',
    'node_modules/old/index.js': `total = 0; module.exports = () => (total += require('./step.json'));`,
    'node_modules/old/step.json': '1',
    'node_modules/new/package.json': '{ "type": "module", "exports": "./main.js" }',
    'node_modules/new/main.js': `import { setTimeout } from 'node:timers/promises'; export const slowly = () => setTimeout(1, 'slow');`,
  });
  assert.deepEqual(packaged, Array(3).fill('3 read slow 1'));
}
