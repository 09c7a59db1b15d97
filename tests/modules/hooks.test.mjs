import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire, register, registerHooks } from 'node:module';
import { tmpdir } from 'node:os';
import { MessageChannel, Worker } from 'node:worker_threads';

const folder = mkdtempSync(`${tmpdir()}/hooks-`);
process.on('exit', () => rmSync(folder, { recursive: true }));
const files = {
  'value.mjs': 'export default "plain"',
  'value.cjs': 'module.exports = "plain"',
  'other.mjs': 'export default "other"',
  'user.mjs': 'export { default } from "./value.mjs"',
  'thread.mjs': 'import v from "./user.mjs"; import { parentPort } from "worker_threads"; parentPort.postMessage(v)',
  'note.txt': 'a note',
  'preload.mjs': 'import { register } from "node:module"; register("./loud.mjs", import.meta.url)',
  'loud.mjs': `export async function load(url, context, next) {
    const loaded = await next(url, context);
    return url.endsWith('value.mjs') ? { ...loaded, source: String(loaded.source).replace('plain', 'LOUD') } : loaded;
  }`,
  'text.mjs': `import { readFile } from 'node:fs/promises';
    let mark;
    export const initialize = (data) => void data.port.postMessage((mark = data.mark));
    export async function load(url, context, next) {
      if (url.endsWith('never')) await new Promise(() => {});
      if (!url.endsWith('.txt')) return next(url);
      const text = mark + (await readFile(new URL(url)));
      return { format: 'module', source: 'export default ' + JSON.stringify(text), shortCircuit: true };
    }`,
};
for (const [name, text] of Object.entries(files)) writeFileSync(`${folder}/${name}`, text);
const inThread = async (options) => (await once(new Worker(`${folder}/thread.mjs`, options), 'message'))[0];
const require = createRequire(`${folder}/`);

assert.equal(await inThread(), 'plain');
const hooks = registerHooks({
  resolve(specifier, context, next) {
    if (specifier === 'virtual') return { url: 'virtual:one', shortCircuit: true };
    if (specifier === 'forgetful') return { url: 'virtual:two' };
    return next(specifier.replace('value.mjs', 'other.mjs'), context);
  },
  load(url, context, next) {
    if (url === 'virtual:one') return { format: 'commonjs', source: 'exports.n = 1', shortCircuit: true };
    const loaded = next(url, context);
    return loaded.source ? { ...loaded, source: `${loaded.source} + "!"`.replace(/(from ".*") \+ "!"/, '$1') } : loaded;
  },
});
assert.equal((await import(`${folder}/user.mjs`)).default, 'other!');
assert.deepEqual([require('./value.cjs'), require('virtual').n, (await import('virtual')).n], ['plain!', 1, 1]);
assert.equal(require('os'), (await import('os')).default);
assert.equal(import.meta.resolve('virtual'), 'virtual:one');
await assert.rejects(import('forgetful'), { code: 'ERR_LOADER_CHAIN_INCOMPLETE' });
// Another agent sees neither what the hooks resolved nor what they loaded.
assert.equal(await inThread(), 'plain');
hooks.deregister();
assert.throws(() => require('forgetful'), { code: 'MODULE_NOT_FOUND' });

assert.equal(await inThread({ execArgv: ['--import', `${folder}/preload.mjs`] }), 'LOUD');
assert.equal(await inThread(), 'plain');

const { port1, port2 } = new MessageChannel();
register('./text.mjs', { parentURL: `file://${folder}/`, data: { mark: '> ', port: port2 }, transferList: [port2] });
assert.deepEqual(await once(port1, 'message'), ['> ']);
assert.equal((await import(`${folder}/note.txt`)).default, '> a note');
await assert.rejects(import('./no-such.mjs'), { code: 'ERR_MODULE_NOT_FOUND' });
await assert.rejects(import('virtual:never'), /never settles/);
assert.equal((await import(`${folder}/value.mjs`)).default, 'plain');
