// The workers of `heddle serve` reach one map by its name, also after a reload and after one has been replaced.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { request, serve } from '../serve/fixtures/support.mjs';
import { tempFolder } from '../support/driver.mjs';

const APP = `import { SharedMap } from 'heddle';
const counts = new SharedMap({ name: 'counts' });
counts.add('starts');
export default {
  fetch({ url }) {
    if (url.endsWith('/exit')) counts.update('requests', () => process.exit(3));
    return Response.json({ number: counts.add('requests'), starts: counts.get('starts') });
  },
};`;
const { origin, child, waitFor, stop } = await serve(join(tempFolder({ 'app.mjs': APP }), 'app.mjs'), '--workers 3');
const ask = async () => JSON.parse((await request(origin)).text);

const numbers = (await Promise.all(Array.from({ length: 60 }, ask))).map(({ number }) => number);
assert.deepEqual(
  numbers.sort((a, b) => a - b),
  Array.from({ length: 60 }, (_, i) => i + 1),
);
child.kill('SIGHUP');
await waitFor(/Reloaded/);
assert.deepEqual(await ask(), { number: 61, starts: 6 });
await request(`${origin}/exit`);
for (let number = 62, answer; answer?.starts !== 7; number++) assert.equal((answer = await ask()).number, number);
await stop();

const example = await serve('../../examples/rate-limit.mjs', '--workers 2');
const primes = () => request(`${example.origin}/primes?below=100`);
const answers = await Promise.all(Array.from({ length: 30 }, primes));
const accepted = answers.filter(({ status }) => status === 200).map(({ text }) => text);
assert.deepEqual(accepted, Array(20).fill('{"below":100,"count":25,"largest":97}'));
assert.equal(answers.filter(({ status }) => status === 429).length, 10);
await example.stop();
