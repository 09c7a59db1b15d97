import assert from 'node:assert/strict';
import { start, tempFolder } from '../support/driver.mjs';
import { load } from './fixtures/support.mjs';

const cwd = tempFolder({
  'echo.mjs': `
    import { upgradeWebSocket } from 'heddle/serve';
    export default {
      fetch(request) {
        if (request.url.endsWith('/closed')) return new Response('', { status: 403 });
        const { socket, response } = upgradeWebSocket(request);
        socket.onmessage = ({ data }) => { socket.send(data); socket.send(data); };
        return response;
      },
    };`,
});
const server = start(['serve', 'echo.mjs', '--port', '0', '--workers', '1'], { cwd });
const [, address] = await server.waitFor(/http:\/\/(\S+)\//);

const { status, stdout, metrics } = await load(`
  export const options = {
    vus: 3,
    iterations: 6,
    thresholds: { 'ws_sessions{status:101}': ['count==6'], 'ws_sessions{status:403}': ['count==6'] },
  };
  export default async function () {
    await new Promise((resolve) => (new WebSocket('ws://${address}/closed').onclose = resolve));
    const socket = new WebSocket('ws://${address}/');
    let heard = 0;
    socket.onopen = () => socket.send('x'.repeat(1000));
    socket.onmessage = () => ++heard === 2 && socket.close();
    await new Promise((resolve) => (socket.onclose = resolve));
  }`);
const keeping = (statement) =>
  load(
    `const open = (socket = new WebSocket('ws://${address}/')) => new Promise((resolve, reject) => {
      socket.onopen = () => resolve(socket);
      socket.onclose = () => { throw new Error('closed'); };
    });
    export default async function (user) { ${statement}; user.socket.send('x'.repeat(1000)); }`,
    '--iterations',
    '4',
  );
const [one, piled] = await Promise.all([
  keeping('user.socket ??= await open()'),
  keeping('user.socket = await open()'),
]);
await server.stop();
assert.deepEqual([one.status, one.metrics.ws_session_duration.count], [0, 1], 'an open socket is measured at the end');
assert.ok(one.metrics.data_sent.count > 4000);
assert.doesNotMatch(one.stdout, /piled up/);
assert.match(piled.stdout, /Sockets piled up: one user had 4 /);

assert.match(stdout, /6 × WebSocket refused: status 403/);
assert.equal(metrics.ws_connect_failed.rate, 0.5);
assert.equal(status, 0, stdout);
const counts = ['ws_msgs_sent', 'ws_msgs_received', 'ws_connecting', 'ws_session_duration', 'http_reqs'].map(
  (name) => metrics[name].count,
);
assert.deepEqual(counts, [6, 12, 12, 12, 0]);
assert.ok(metrics.data_sent.count > 6000 && metrics.data_received.count > 12_000);
