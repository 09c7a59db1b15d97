// Buffer's conversions and everyday methods, on 32 bytes and on 256 KiB.
import { Buffer } from 'node:buffer';
import { measure, check } from '../workloads/harness.mjs';

const time = (name, operations, expected, operation) =>
  measure(name, operations, (count) => {
    for (let i = 0; i < count; i++) check(operation(), expected);
  });

for (const [size, repeats, operations] of [
  ['small', 1, 200_000],
  ['large', 8192, 500],
]) {
  const bytes = Buffer.from(`${'The quick brown fox jumps over. '.repeat(repeats).slice(2)}\r\n`);
  const { length } = bytes;
  for (const encoding of ['utf8', 'base64', 'hex']) {
    const text = bytes.toString(encoding);
    await time(`from ${encoding} ${size}`, operations, length, () => Buffer.from(text, encoding).length);
    await time(`to ${encoding} ${size}`, operations, text.length, () => bytes.toString(encoding).length);
  }
  const copy = Buffer.from(bytes);
  await time(`concat ${size}`, operations, 2 * length, () => Buffer.concat([bytes, copy]).length);
  await time(`equals ${size}`, operations, true, () => bytes.equals(copy));
  await time(`indexOf ${size}`, operations, length - 2, () => bytes.indexOf('\r\n'));
}

const numbers = Buffer.alloc(4096);
await time('numbers', 2000, 256 * 3, () => {
  let sum = 0;
  for (let at = 0; at < numbers.length; at += 16) {
    numbers.writeUInt32BE(1, at);
    numbers.writeDoubleLE(2, at + 8);
    sum += numbers.readUInt32BE(at) + numbers.readDoubleLE(at + 8);
  }
  return sum;
});
