// Koa with socket.io and no shutdown code: a reload moves the WebSockets to the new workers.
import assert from 'node:assert/strict';
import { io } from 'socket.io-client';
import { start } from '../support/driver.mjs';
import { reloadUnderTraffic } from './fixtures/traffic.mjs';

const server = start(['serve', 'fixtures/koa.mjs', '--workers', '2', '--port', '0', '--host', '127.0.0.1']);
const [origin] = await server.waitFor(/http:\/\/127\.0\.0\.1:\d+/);
const client = io(origin, { transports: ['websocket'], reconnectionDelay: 50 });
const before = await client.emitWithAck('who');
const reconnected = new Promise((resolve) => client.once('connect', resolve));
await reloadUnderTraffic(server, origin);
await reconnected;
assert.ok((await client.emitWithAck('who')) > before);
const { status, stderr } = await server.stop();
client.close();
assert.deepEqual([status, stderr], [0, '']);
