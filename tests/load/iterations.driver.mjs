// A missing await loses nothing and multiplies nothing, nor does an error. The users of a rate are one pool.
import assert from 'node:assert/strict';
import { load, serve } from './fixtures/support.mjs';

async function unawaited() {
  const { url } = await serve((_, response) => setTimeout(() => response.writeHead(500).end(), 50));
  const { metrics } = await load(
    `export function setup() { fetch('${url}'); }
    export default function () {
      group('buy', async () => {
        await new Promise((resolve) => setTimeout(resolve, 20));
        check(await fetch('${url}'), { bought: (it) => it.ok });
      });
      fetch('${url}').then((it) => it.text()).then(() => fetch('${url}')).then(() => sleep(0.1));
    }`,
    '--iterations',
    '3',
  );
  assert.deepEqual([metrics.http_reqs.count, metrics.checks.fails], [10, 3]);
  assert.ok(metrics.iteration_duration.min >= 195);
}

async function failingTarget(body) {
  let connections = 0;
  const { server, url } = await serve();
  server.on('connection', (socket) => (connections++, socket.destroy()));
  await load(`const url = '${url}'; export default async function () { ${body}; }`, '--vus', '2', '--duration', '1s');
  assert.ok(connections >= 2 && connections <= 12, `${connections} connections`);
}

async function onePool() {
  // Only user 1 is ever slow, so the worker that has it must pass its arrivals to the other.
  const passed = await load(
    'export default ({ id }) => (id === 1 ? sleep(2.5) : undefined);',
    ...'--rate 3 --iterations 6 --max-vus 2 --workers 2'.split(' '),
  );
  assert.deepEqual([passed.metrics.iterations.count, passed.metrics.vus_max.value], [6, 2]);
}

async function slowSetup() {
  const { metrics } = await load(`
    const steps = new Counter('steps');
    export default async function step() { steps.add(1); await sleep(0.1); }
    export async function setup() { for (let count = 0; count < 5; count++) await step(); }`);
  assert.ok(metrics.steps.count === 6 && metrics.steps.rate <= 10, 'a rate is over the time of all that it counts');
}

await Promise.all([unawaited(), failingTarget('await fetch(url); await sleep(1)'), failingTarget('fetch(url)')]);
await Promise.all([onePool(), slowSetup()]);
