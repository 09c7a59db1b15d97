// The globals that a k6 script replaces or makes, its `options` and its `crypto`.
import assert from 'node:assert/strict';
import { linesOf } from './fixtures/run-script.mjs';

const EACH = "export const options = { scenarios: { all: { executor: 'per-vu-iterations', vus: 3 } } };";

const replaced = await linesOf({
  'test.js': `
    import { sleep } from 'k6';
    ${EACH}
    globalThis.Date = class extends Date { constructor() { super(__VU); } };
    Object.defineProperty(globalThis, 'escape', { value: () => 'e' + __VU });
    Object.defineProperties(globalThis, { unescape: { get: () => 'u' + __VU } });
    const id = __VU;
    parseFloat = () => id;
    if (id === 2) Object.assign(globalThis, { isNaN: () => 'two' });
    globalThis.Promise = class extends Promise {};
    export async function setup() { return 'data'; }
    export default async function (data) {
      sleep(0.01);
      await crypto.subtle.digest('SHA-256', new Uint8Array(1));
      console.log(+new Date(), escape(), unescape, globalThis.parseFloat(), isNaN(1), typeof Promise, data);
    }`,
});
assert.deepEqual(replaced.sort(), [
  '1 e1 u1 1 false function data',
  '2 e2 u2 2 two function data',
  '3 e3 u3 3 false function data',
]);

const unspelled = await linesOf({
  'test.js': `
    import { sleep } from 'k6';
    ${EACH}
    const root = Function('return this')();
    root.throughRoot = __VU;
    globalThis.direct = __VU;
    Function('sloppy = __VU')();
    export default function () {
      sleep(0.01);
      console.log(globalThis.throughRoot, root.direct, Function('return direct + sloppy')(), 'other' in root);
    }`,
});
assert.deepEqual(unspelled.sort(), ['1 1 2 false', '2 2 4 false', '3 3 6 false']);

const overridden = `
  import 'k6';
  export const options = { vus: 9, iterations: 9, own: 'kept' };
  export default () => console.log(options.vus + 1, options.iterations, options.userAgent, options.own, options.rps);`;
const flags = ['--vus', '1', '--iterations', '1', '--user-agent', 'agent'];
assert.deepEqual(await linesOf({ 'test.js': overridden }, ...flags), ['2 1 agent kept undefined']);

const keys = await linesOf({
  'test.js': `
    import 'k6';
    export default async function () {
      const pair = await crypto.subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-384' }, true, ['sign', 'verify']);
      const { type, extractable, algorithm, usages } = JSON.parse(JSON.stringify(pair)).privateKey;
      console.log(type, extractable, algorithm.namedCurve, usages);
      const jwk = await crypto.subtle.exportKey('jwk', pair.privateKey);
      const key = await crypto.subtle.importKey('jwk', jwk, { name: 'ECDSA', namedCurve: 'P-256' }, true, ['sign']);
      console.log((await crypto.subtle.exportKey('jwk', key)).crv);
    }`,
});
assert.deepEqual(keys, ['private true P-384 ["sign"]', 'P-384']);
