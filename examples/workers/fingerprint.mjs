import { createHash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';

const piece = new Uint8Array(1 << 20);

export function fingerprint(path) {
  const hash = createHash('sha256');
  let [descriptor, size] = [undefined, 0];
  try {
    descriptor = openSync(path);
    for (let count; (count = readSync(descriptor, piece)) > 0; size += count) hash.update(piece.subarray(0, count));
    return { path, size, digest: hash.digest('hex') };
  } catch (error) {
    return { path, error: error.code };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
