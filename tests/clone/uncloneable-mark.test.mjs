// The mark is on one object, and not on those that inherit from it.
import assert from 'node:assert/strict';
import { markAsUncloneable } from 'node:worker_threads';

const defaults = { retries: 1 };
markAsUncloneable(defaults);
assert.throws(() => structuredClone({ defaults }), { name: 'DataCloneError' });
const heir = Object.assign(Object.create(Object.create(defaults)), { name: 'a', list: [1] });
assert.deepEqual(structuredClone(heir), { name: 'a', list: [1] });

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
