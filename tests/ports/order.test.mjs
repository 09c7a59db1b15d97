import assert from 'node:assert/strict';
import { receiveMessageOnPort } from 'node:worker_threads';
import { nextEvent, nextMessage, startWorker } from '../support/workers.mjs';

const range = (count) => Array.from({ length: count }, (_, i) => i);

// Within one agent, messages on different ports arrive in the order of posting.
{
  const channels = [new MessageChannel(), new MessageChannel()];
  const got = [];
  for (const { port2 } of channels) port2.onmessage = ({ data }) => got.push(data);
  for (const i of range(9)) channels[i % 3 ? 0 : 1].port1.postMessage(i);
  channels[0].port1.close();
  await nextEvent(channels[0].port2, 'close');
  assert.deepEqual(got, range(9));
}

// A handler may clone, read ahead and finally transfer its own port in the middle of a batch.
{
  const { port1, port2 } = new MessageChannel();
  for (const i of range(3000)) port1.postMessage({ i, text: `${i}한`, bytes: i % 7 ? null : Uint16Array.of(i) });
  port1.close();
  const worker = startWorker(() => {
    onmessage = ({ ports: [port] }) => {
      const rest = [];
      port.onmessage = ({ data }) => rest.push(data);
      port.onclose = () => postMessage(rest);
    };
  });
  const got = [];
  port2.onmessage = ({ data }) => {
    got.push(data.i % 50 ? data : structuredClone(data));
    if (data.i % 333 === 0) got.push(receiveMessageOnPort(port2).message);
    if (data.i === 1500) worker.postMessage(null, [port2]);
  };
  const all = [...(await nextMessage(worker))];
  all.unshift(...got);
  assert.deepEqual(
    all.map(({ i, text, bytes }) => [i, text, bytes?.[0]]),
    range(3000).map((i) => [i, `${i}한`, i % 7 ? undefined : i]),
  );
}
