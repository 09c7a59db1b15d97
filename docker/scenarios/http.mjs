// Shoppers arrive at a fixed rate. Each looks at an item of server.mjs and orders it.
//   TARGET=http://127.0.0.1:8000 heddle load http.mjs

import { check, sleep } from 'heddle/load';

const { TARGET = 'http://127.0.0.1:8000', DURATION = '10s', RATE = '2000', P95_MS = '200' } = process.env;

export const options = {
  rate: Number(RATE),
  duration: DURATION,
  thresholds: {
    http_req_duration: [`p(95)<${P95_MS}`],
    http_req_failed: ['rate<0.01'],
    checks: ['rate==1'],
    script_errors: ['count==0'],
    dropped_iterations: ['count==0'],
  },
};

// The server's container starts at about the same time as this one. Requests at the top level are not measured.
const deadline = Date.now() + 20_000;
const askHealth = () => fetch(`${TARGET}/health`, { signal: AbortSignal.timeout(2000) });
while (
  !(await askHealth().then(
    (response) => response.ok,
    () => false,
  ))
) {
  if (Date.now() > deadline) throw new Error(`${TARGET}/health did not answer within 20 s`);
  await sleep(0.2);
}

export default async function (user) {
  const id = user.iteration % 20;
  const item = await (await fetch(`${TARGET}/items/${id}`)).json();
  check(item, { 'is the item asked for': () => item.id === id });

  const response = await fetch(`${TARGET}/orders`, { method: 'POST', body: JSON.stringify({ id, count: 2 }) });
  const order = await response.json();
  check(order, { 'order is accepted': () => response.status === 201 && order.total === 2 * item.price });
}
