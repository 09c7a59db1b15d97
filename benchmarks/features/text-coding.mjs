// TextEncoder, TextDecoder, atob and btoa, on a short line and on a quarter of a million characters.
import { measure, check } from '../workloads/harness.mjs';

const encoder = new TextEncoder();
const decoder = new TextDecoder();
const room = new Uint8Array(1 << 20);

/** Times `operation`, whose result has the given length. */
const time = (name, operations, length, operation) =>
  measure(name, operations, (count) => {
    for (let i = 0; i < count; i++) check(operation(), length);
  });

for (const [size, repeats, operations] of [
  ['small', 1, 100_000],
  ['large', 8192, 500],
]) {
  const ascii = 'The quick brown fox jumps over. '.repeat(repeats);
  for (const [script, text] of [
    ['ascii', ascii],
    ['korean', '다람쥐 헌 쳇바퀴에 타고파, quick brown fox'.repeat(repeats)],
  ]) {
    const bytes = encoder.encode(text);
    await time(`encode ${script} ${size}`, operations, bytes.length, () => encoder.encode(text).length);
    await time(`encodeInto ${script} ${size}`, operations, bytes.length, () => encoder.encodeInto(text, room).written);
    await time(`decode ${script} ${size}`, operations, text.length, () => decoder.decode(bytes).length);
  }
  const encoded = btoa(ascii);
  await time(`btoa ${size}`, operations, encoded.length, () => btoa(ascii).length);
  await time(`atob ${size}`, operations, ascii.length, () => atob(encoded).length);
}
