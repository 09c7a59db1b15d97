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
await server.stop();
assert.equal(status, 0, stdout);
const counts = ['ws_msgs_sent', 'ws_msgs_received', 'ws_connecting', 'ws_session_duration', 'http_reqs'].map(
  (name) => metrics[name].count,
);
assert.deepEqual(counts, [6, 12, 12, 12, 0]);
assert.ok(metrics.data_sent.count > 6000 && metrics.data_received.count > 12_000);
