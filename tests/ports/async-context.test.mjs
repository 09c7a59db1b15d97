// The listeners of a port, channel or worker run in the async context in which that object was made.
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { Worker as Thread } from 'node:worker_threads';

const storage = new AsyncLocalStorage();
const script = (source) => `data:text/javascript,${source}`;
const thread = (source) => new Thread(source, { eval: true });
function sentTo() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(0);
  port2.postMessage(1);
  port2.close();
  port1.start();
  return port1;
}
const places = {
  port: (heard) => (sentTo().onmessage = heard),
  'second message': (heard) => sentTo().on('message', (index) => index === 1 && heard()),
  'second listener'(heard) {
    const port = sentTo();
    port.addEventListener('message', () => {});
    port.addEventListener('message', heard);
  },
  close: (heard) => (sentTo().onclose = heard),
  broadcast(heard) {
    new BroadcastChannel('room').onmessage = heard;
    new BroadcastChannel('room').postMessage(0);
  },
  worker: (heard) => (new Worker(script('postMessage(0)')).onmessage = heard),
  'worker error': (heard) => (new Worker(script('throw 0')).onerror = () => (heard(), false)),
  'shared worker': (heard) =>
    (new SharedWorker(script('onconnect = (e) => e.ports[0].postMessage(0)')).port.onmessage = heard),
  'thread online': (heard) => thread('').once('online', heard),
  'thread message': (heard) => thread('require("node:worker_threads").parentPort.postMessage(0)').on('message', heard),
  'thread error': (heard) => thread('throw 0').once('error', heard),
  'thread exit': (heard) =>
    thread('throw 0')
      .on('error', () => {})
      .once('exit', heard),
};
for (const [name, arrange] of Object.entries(places)) {
  const store = await new Promise((resolve) => storage.run(name, arrange, () => resolve(storage.getStore())));
  assert.equal(store, name);
}

// A store does not spill into a port that was made without it.
const plain = sentTo();
storage.run('other', () => (sentTo().onmessage = () => {}));
assert.equal(await new Promise((resolve) => (plain.onmessage = () => resolve(storage.getStore()))), undefined);
