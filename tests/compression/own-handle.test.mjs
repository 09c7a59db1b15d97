// ssh2 makes zlib handles of its own, and flushes each packet through them.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { constants, createInflate } from 'node:zlib';

function createCoder(mode) {
  const handle = new (createInflate()._handle.constructor)(mode);
  const state = new Uint32Array(2);
  handle.init(15, -1, 8, 0, state, () => {}, undefined);
  return (input) => {
    const pieces = [];
    let unread = input.length;
    do {
      const output = Buffer.alloc(1000);
      handle.writeSync(constants.Z_PARTIAL_FLUSH, input, input.length - unread, unread, output, 0, output.length);
      pieces.push(output.subarray(0, output.length - state[0]));
      unread = state[1];
    } while (state[0] === 0);
    return Buffer.concat(pieces);
  };
}

const [deflate, inflate] = [constants.DEFLATE, constants.INFLATE].map(createCoder);
for (const packet of [Buffer.from('a'), randomBytes(30000), Buffer.alloc(1000), Buffer.alloc(50000, 'text')]) {
  assert.deepEqual(inflate(deflate(packet)), packet);
}
