import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';

async function* slowly() {
  yield 'a\r';
  await setTimeout(400);
  yield '\nb';
}
const lines = (crlfDelay) => Array.fromAsync(createInterface({ input: Readable.from(slowly()), crlfDelay }));
assert.deepEqual(await Promise.all([undefined, Infinity, 100].map(lines)), [
  ['a', 'b'],
  ['a', 'b'],
  ['a', '', 'b'],
]);
