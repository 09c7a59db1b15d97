// A MessageChannel between two workers, and one inside a single agent.
import { check, define, measure, next, ready } from '../workloads/harness.mjs';

const JOBS = {
  rally(port, count, done) {
    port.onmessage = ({ data: { id } }) =>
      id + 1 === count ? done(count) : port.postMessage({ id: id + 1, reply: true });
    port.postMessage({ id: 0, reply: true });
  },
  flood(port, count, done) {
    port.onmessage = ({ data: { id } }) => done(id + 1);
    for (let id = 0; id < count; id++) port.postMessage({ id, reply: id + 1 === count });
  },
};
const answer = (port) => {
  port.onmessage = ({ data }) => data.reply && port.postMessage(data);
};

define(import.meta.url, {
  worker(parent) {
    let port;
    parent.listen((order) => {
      if (order.port) answer((port = order.port));
      else JOBS[order.job](port, order.count, parent.post);
    });
    parent.post('ready');
  },
  async main(start) {
    const [first, second] = await ready(start, 2);
    const { port1, port2 } = new MessageChannel();
    first.post({ port: port1 }, [port1]);
    second.post({ port: port2 }, [port2]);
    const local = new MessageChannel();
    answer(local.port2);
    for (const [job, operations] of [
      ['rally', 10_000],
      ['flood', 200_000],
    ]) {
      await measure(`${job} between workers`, operations, async (count) => {
        first.post({ job, count });
        check(await next(first), count);
      });
      await measure(`${job} in one agent`, 100_000, async (count) =>
        check(await new Promise((done) => JOBS[job](local.port1, count, done)), count),
      );
    }
  },
});
