// A ReadableStream that a worker reads to its end. An operation is one chunk, except in `short`: a whole stream.
import { check, define, measure, next, ready } from '../workloads/harness.mjs';

await define(import.meta.url, {
  worker(port) {
    port.listen(async (stream) => {
      let count = 0;
      for (const reader = stream.getReader(); !(await reader.read()).done;) count++;
      port.post(count);
    });
    port.post('ready');
  },
  async main(start) {
    const [worker] = await ready(start, 1);
    async function send(count, make, type) {
      let index = 0;
      const stream = new ReadableStream({
        type,
        pull: (out) => (index < count ? out.enqueue(make(index++)) : out.close()),
      });
      worker.post(stream, [stream]);
      check(await next(worker), count);
    }
    await measure('small', 10000, (count) => send(count, (id) => ({ id, name: 'chunk' })));
    await measure('large', 2000, (count) => send(count, () => new Uint8Array(65536)));
    await measure('large bytes', 2000, (count) => send(count, () => new Uint8Array(65536), 'bytes'));
    await measure('short', 500, async (count) => {
      for (let index = 0; index < count; index++) await send(2, (id) => id);
    });
  },
});
