// While one port has a backlog of slow messages, a timer and another port are served.
import assert from 'node:assert/strict';
import { nextMessage, sleep, startWorker } from '../support/workers.mjs';

const COUNT = 20_000;
const flooder = startWorker(() => {
  for (let i = 0; i < 20_000; i++) postMessage(i);
});
const echo = startWorker(() => {
  onmessage = ({ data }) => postMessage(data);
});
let handled = 0;
flooder.onmessage = () => {
  handled++;
  for (const until = performance.now() + 1; performance.now() < until;);
};
await nextMessage(flooder);
await sleep(1);
echo.postMessage('other');
assert.equal(await nextMessage(echo), 'other');
assert.ok(handled < COUNT / 2, `${handled} messages came first`);
flooder.terminate();
