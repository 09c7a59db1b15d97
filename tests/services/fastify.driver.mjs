// Fastify listens at its top level, on each address of localhost, and exits when it has closed.
import assert from 'node:assert/strict';
import { freePort, start } from '../support/driver.mjs';
import { reloadUnderTraffic } from './fixtures/traffic.mjs';

const PORT = await freePort();
const server = start(['serve', 'fixtures/fastify.mjs', '--workers', '2'], { env: { PORT } });
const [origin] = await server.waitFor(`http://\\S+:${PORT}`);
await reloadUnderTraffic(server, origin);
const { status, stdout, stderr } = await server.stop();
assert.deepEqual([status, stdout.match(/^closed$/gm).length, stderr], [0, 4, '']);
