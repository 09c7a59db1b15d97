// ioredis against a real Redis.
import assert from 'node:assert/strict';
import { run } from '../support/driver.mjs';
import { startRedis } from './fixtures/servers.mjs';

const { url, stop } = await startRedis();
const { status, stdout, stderr } = await run(['fixtures/ioredis.mjs'], { env: { REDIS_URL: url } });
await stop();
assert.deepEqual([status, stdout], [0, 'passed\n'], stderr);
