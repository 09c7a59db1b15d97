import assert from 'node:assert/strict';
import { once } from 'node:events';
import { scheduler } from 'node:timers/promises';
import { MessageChannel, MessagePort } from 'node:worker_threads';

/** What a port hears if it closes on the first of three messages. */
async function heardWhenClosing(listen) {
  const { port1, port2 } = new MessageChannel();
  const heard = [];
  listen(port1, (message) => {
    heard.push(message);
    port1.close();
  });
  for (const message of [1, 2, 3]) port2.postMessage(message);
  await once(port1, 'close');
  return heard;
}
assert.deepEqual(await heardWhenClosing((port, hear) => port.on('message', hear)), [1, 2, 3]);
assert.deepEqual(await heardWhenClosing((port, hear) => (port.onmessage = ({ data }) => hear(data))), [1]);

const { port1, port2 } = new MessageChannel();
const buffer = new ArrayBuffer(1);
const duplicate = { name: 'DataCloneError', message: 'Transfer list contains duplicate ArrayBuffer' };
assert.throws(() => port1.postMessage(0, [buffer, buffer]), duplicate);

process.removeAllListeners('warning');
const warned = once(process, 'warning');
port1.postMessage(0, [port2]);
assert.match((await warned)[0].message, /posted to itself/);

assert.throws(() => new MessagePort(), { code: 'ERR_CONSTRUCT_CALL_INVALID' });
assert.throws(() => MessageChannel(), { code: 'ERR_CONSTRUCT_CALL_REQUIRED' });
class Channel extends MessageChannel {}
assert.ok(new Channel() instanceof Channel);
assert.equal(new Channel().port1.constructor, MessagePort);
assert.throws(() => scheduler.yield.call({}), { code: 'ERR_INVALID_THIS' });
