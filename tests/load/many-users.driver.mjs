// Past 128 idle connections a worker keeps them in another form, which must behave just the same.
import assert from 'node:assert/strict';
import { load, serve } from './fixtures/support.mjs';

const USERS = 300;
const sockets = new Set();
const { url } = await serve(async (request, response) => {
  if (request.url === '/hang-up') for (const socket of sockets) socket.destroy();
  else sockets.add(request.socket);
  response.end(Buffer.concat(await request.toArray()));
});

const { status, stderr, metrics } = await load(
  `
  /** Gives a function that waits until every user has called it, and the action is done. */
  function meeting(action) {
    const { promise, resolve } = Promise.withResolvers();
    const done = promise.then(action);
    let present = 0;
    return () => (++present === ${USERS} && resolve(), done);
  }
  const meetings = [meeting(), meeting(), meeting(() => fetch('${url}/hang-up').catch(() => {}))];
  export default async function ({ id }) {
    for (let round = 0; round < 4; round++) {
      const body = String(id).repeat(1 + round * 3000);
      const response = await fetch('${url}', { method: 'PUT', body });
      check(await response.text(), { 'is its own': (text) => text === body });
      await meetings[round]?.();
    }
  }`,
  '--vus',
  `${USERS}`,
  '--workers',
  '1',
);
assert.deepEqual([status, metrics.checks.passes], [0, USERS * 4], stderr);
assert.equal(sockets.size, USERS * 2, 'each user keeps its connection until the server closes it');
