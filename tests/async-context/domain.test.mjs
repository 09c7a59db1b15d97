import assert from 'node:assert/strict';
import domain from 'node:domain';
import { EventEmitter } from 'node:events';
import { readFile } from 'node:fs';
import process from 'node:process';
import { Readable } from 'node:stream';

const fail = () => assert.fail('late');

/** Runs `body` in a new domain, as a task of its own, and gives the error that the domain hears. */
function caughtIn(body) {
  const own = domain.create();
  setImmediate(() => own.run(body, own));
  return new Promise((resolve) => own.on('error', resolve));
}

for (const body of [
  fail,
  () => setTimeout(fail),
  () => process.nextTick(fail),
  () => readFile(import.meta.filename, fail),
  () => Promise.resolve().then(fail),
  () => new Readable().destroy(new Error('late')),
  (own) => own.intercept(() => {})(new Error('late')),
  // A handler's own error goes to the domain around it.
  () => domain.create().on('error', fail).run(assert.fail),
]) {
  assert.equal((await caughtIn(body)).message, 'late');
}

// An emitter or a timer that was made outside can be added.
const emitter = new EventEmitter();
const holder = domain.create();
const heard = [];
holder.on('error', (error) => heard.push(error)).add(emitter);
emitter.emit('error', new Error('added'));
assert.equal(heard[0].domainEmitter, emitter);
holder.remove(emitter);
assert.throws(() => emitter.emit('error', new Error('removed')), /removed/);
holder.add(setTimeout(fail));
await new Promise((resolve) => holder.once('error', resolve));

// A callback has only the domain that was active, so a long chain of them holds no others.
const inner = domain.create();
const stack = await new Promise((resolve) => {
  holder.run(() => inner.run(() => setImmediate(() => resolve(domain._stack))));
});
assert.deepEqual(stack, [inner]);
assert.ok(!process.domain);

// With no handler, the error is uncaught as usual.
setImmediate(() => inner.run(fail));
assert.equal((await new Promise((resolve) => process.once('uncaughtException', resolve))).message, 'late');
