// The mark is on one object, and not on those that inherit from it.
import assert from 'node:assert/strict';
import { markAsUncloneable } from 'node:worker_threads';

const defaults = { retries: 1 };
markAsUncloneable(defaults);
assert.throws(() => structuredClone({ defaults }), { name: 'DataCloneError' });
const heir = Object.assign(Object.create(Object.create(defaults)), { name: 'a', list: [1] });
assert.deepEqual(structuredClone(heir), { name: 'a', list: [1] });

// An heir keeps its identity, and so does what it shares with the rest of the message.
const message = { heir, list: heir.list };
Object.assign(heir, { self: heir, message });
for (const copy of [
  structuredClone(message),
  structuredClone({
    get message() {
      return message;
    },
  }).message,
]) {
  assert.equal(copy.heir.self, copy.heir);
  assert.equal(copy.heir.message, copy);
  assert.equal(copy.heir.list, copy.list);
}
const dictionary = { __proto__: null };
markAsUncloneable(dictionary);
assert.throws(() => structuredClone(dictionary), { name: 'DataCloneError' });

class Report extends Blob {}
markAsUncloneable(Report.prototype);
const report = new Report(['text']);
assert.equal(await structuredClone(report).text(), 'text');
markAsUncloneable(report);
assert.throws(() => structuredClone(report), { name: 'DataCloneError' });

// It does not forbid a transfer.
const stream = ReadableStream.from(['chunk']);
markAsUncloneable(stream);
assert.deepEqual(await Array.fromAsync(structuredClone(stream, { transfer: [stream] })), ['chunk']);
