// Shoppers arrive at a fixed rate. Each looks at an item of server.mjs and orders it.
//   TARGET=http://127.0.0.1:8000 heddle load http.mjs

import { check, sleep } from 'heddle/load';

const { TARGET = 'http://127.0.0.1:8000', DURATION = '10s', RATE = '2000', P95_MS = '200' } = process.env;

export const options = {
  rate: Number(RATE),
  duration: DURATION,
  setupTimeout: '30s',
  thresholds: {
    // The empty group leaves out setup's requests.
    'http_req_duration{group:}': [`p(95)<${P95_MS}`],
    checks: ['rate==1'],
    script_errors: ['count==0'],
    dropped_iterations: ['count==0'],
  },
};

// The server's container starts at about the same time as this one.
export async function setup() {
  const ask = () => fetch(`${TARGET}/health`, { signal: AbortSignal.timeout(1000) });
  while (!await ask().then((response) => response.ok, () => false)) await sleep(0.2);
}

export default async function (user) {
  const id = user.iteration % 20;
  const item = await (await fetch(`${TARGET}/items/${id}`)).json();
  check(item, { 'is the item asked for': () => item.id === id });

  const response = await fetch(`${TARGET}/orders`, { method: 'POST', body: JSON.stringify({ id, count: 2 }) });
  const order = await response.json();
  check(order, { 'order is accepted': () => response.status === 201 && order.total === 2 * item.price });
}
