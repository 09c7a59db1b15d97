import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { inflateSync } from 'node:zlib';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({ 'words.txt': `${'The loom, the LOOM and the\r\n'.repeat(2500)}베틀` });

async function example(name, ...args) {
  const { status, stdout, stderr } = await run(['run', resolve('../../examples', name), ...args], { cwd });
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
  return stdout;
}

const primes = await example('primes.mjs', '1000000');
assert.match(primes, /^(\d+ workers?: 78498 primes below 1000000 in .*\n){2}Speed-up: /);

assert.equal(await example('pipeline.mjs', 'words.txt'), '    7500 the\n    5000 loom\n    2500 and\n       1 베틀\n');

assert.equal(
  await example('word-count.mjs', 'words.txt', 'words.txt'),
  '   15000 the\n   10000 loom\n    5000 and\n       2 베틀\n',
);

writeFileSync(
  `${cwd}/orders.ndjson`,
  '\ufeff{"city":"Oslo","paid":2}\r\n{"city":"서울","paid":9}\r\n{"city":"Oslo","paid":3}\r\n',
);
assert.equal(
  await example('group-by.mjs', 'city', 'paid', 'orders.ndjson', 'orders.ndjson'),
  '서울: 2 records, 18 in all\nOslo: 4 records, 10 in all\n',
);

const greys = (...levels) =>
  Buffer.concat([Buffer.from('P6 3 4 255\n'), Buffer.from(levels.flatMap((n) => [n, n, n]))]);
writeFileSync(`${cwd}/dot.ppm`, greys(9, 0, 0, 0, 90, 0, 0, 0, 0, 0, 0, 0));
await example('image-filter.mjs', 'dot.ppm', 'blurred.ppm');
assert.deepEqual(readFileSync(`${cwd}/blurred.ppm`), greys(9, 0, 0, 0, 11, 0, 0, 10, 0, 0, 0, 0));

const rows = (await example('mandelbrot.mjs', 'set.png', '160'))
  .match(/worker: (.*)/)[1]
  .split(', ')
  .map(Number);
assert.equal(
  rows.reduce((a, b) => a + b),
  120,
);
const png = readFileSync(`${cwd}/set.png`);
assert.deepEqual([png.toString('latin1', 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)], ['PNG', 160, 120]);
const pixels = inflateSync(png.subarray(png.indexOf('IDAT') + 4, png.indexOf('IEND') - 8));
const brightness = (x, y) => pixels.readUIntBE(y * 481 + 1 + 3 * x, 3);
assert.equal(brightness(110, 60), 0, 'the origin is in the set');
for (let y = 0; y < 120; y++) assert.ok(brightness(159, y) > 0, `row ${y} is painted`);
