// An unchanged Express program behind nginx: a reload loses no request, and its own shutdown code runs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import WebSocket from 'ws';
import { freePort, start } from '../support/driver.mjs';
import { startNginx } from './fixtures/servers.mjs';
import { call, reloadUnderTraffic } from './fixtures/traffic.mjs';

const PORT = await freePort();
const server = start(['serve', 'fixtures/express.cjs', '--workers', '2'], { env: { PORT } });
await server.waitFor(`Serving http://127.0.0.1:${PORT}/ with 2 workers`);
const nginx = await startNginx(PORT);
const origin = `http://127.0.0.1:${nginx.port}`;

assert.equal((await call(origin)).protocol, 'https');
const large = { text: '베틀'.repeat(300_000 / 3) };
assert.deepEqual(await call(`${origin}/echo`, false, large), large);

const socket = new WebSocket(origin);
await once(socket, 'open');
socket.send('warp');
assert.equal(`${await once(socket, 'message').then(([data]) => data)}`, 'warp');
const closed = once(socket, 'close');

await reloadUnderTraffic(server, origin);
assert.equal((await closed)[0], 1001);

const { status, stdout, stderr } = await server.stop();
assert.deepEqual([status, stdout.match(/^closed$/gm).length, stderr], [0, 4, '']);
await nginx.stop();
