// One BroadcastChannel message delivered to 4 workers.
import { define, ready, measure, next, check } from './harness.mjs';
define(import.meta.url, {
  worker(port) {
    let seen = 0;
    const prices = new BroadcastChannel('prices');
    prices.onmessage = ({ data }) => {
      seen++;
      if (data.last) {
        port.post(seen);
        seen = 0;
      }
    };
    globalThis.prices = prices; // or a peer may collect the channel
    port.post('ready');
  },
  async main(start) {
    const workers = await ready(start, 4);
    const channel = new BroadcastChannel('prices');
    await measure(50_000, async (count) => {
      const replies = Promise.all(workers.map(next));
      for (let i = 1; i <= count; i++) channel.postMessage({ symbol: 'ABC', price: i / 4, last: i === count });
      for (const seen of await replies) check(seen, count);
    });
  },
});
