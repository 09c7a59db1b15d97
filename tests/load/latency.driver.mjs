// Percentiles agree with delays that the server itself measured. A busy machine can add to a time but never take from
// it, so lower bounds are tight and upper bounds only tell one delay from the next.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { load, serve } from './fixtures/support.mjs';

const percentile = (values, percent) =>
  values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];

async function knownDelays() {
  const held = [];
  let arrivals = 0;
  const { url } = await serve(async (_, response) => {
    const began = performance.now();
    await sleep(arrivals++ % 10 === 0 ? 600 : 20);
    held.push(performance.now() - began);
    response.end();
  });
  const { metrics } = await load(`export default () => fetch('${url}');`, '--vus', '20', '--iterations', '100');
  for (const [name, percent] of [
    ['min', 1],
    ['med', 50],
    ['p(90)', 90],
    ['p(95)', 95],
    ['max', 100],
  ]) {
    const [measured, known] = [metrics.http_req_duration[name], percentile(held, percent)];
    assert.ok(measured >= known * 0.999 && measured < known + 400, `${name} is ${measured}, and the server's ${known}`);
  }
}

/** From its tenth request on, this server answers nothing for 800 ms. */
async function stalling(...flags) {
  let arrivals = 0;
  let stall;
  const { url } = await serve(async (_, response) => {
    if (++arrivals === 10) stall = sleep(800);
    await stall;
    response.end();
  });
  const { metrics, stdout } = await load(
    `export default () => fetch('${url}');`,
    '--rate',
    '100',
    '--duration',
    '1s',
    ...flags,
  );
  assert.equal(metrics.http_reqs.count, arrivals);
  assert.equal(metrics.iterations.count + metrics.dropped_iterations.count, 100);
  assert.ok(metrics.http_req_duration.max >= 790);
  return { metrics, stdout };
}

async function stallWithEnoughUsers() {
  const { metrics } = await stalling();
  assert.equal(metrics.dropped_iterations.count, 0);
  // 80 arrivals fall into the stall, and wait for 800, 790, 780 ms and so on.
  assert.ok(
    metrics.http_req_duration['p(90)'] >= 680 && metrics.http_req_duration.med >= 280,
    JSON.stringify(metrics.http_req_duration),
  );
}

async function stallWithTooFewUsers() {
  const { metrics, stdout } = await stalling('--max-vus', '4');
  assert.ok(metrics.dropped_iterations.count >= 50);
  assert.equal(metrics.vus_max.value, 4);
  assert.match(stdout, /Iterations that could not start.*: \d+/);
}

/** The server is quick, but the generator is blocked while 60 iterations fall due. */
async function generatorStall() {
  const { url } = await serve((_, response) => response.end());
  const { metrics, stdout } = await load(
    `
    let count = 0;
    export default async function () {
      if (++count === 5) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
      else await fetch('${url}');
    }`,
    '--rate',
    '100',
    '--duration',
    '1s',
    '--workers',
    '1',
  );
  assert.equal(metrics.iterations.count, 100);
  for (const name of ['http_req_duration', 'iteration_duration']) assert.ok(metrics[name]['p(90)'] >= 480, name);
  assert.match(stdout, /The load generator (was the bottleneck|itself stalled)/);
}

await Promise.all([knownDelays(), stallWithEnoughUsers(), stallWithTooFewUsers(), generatorStall()]);
