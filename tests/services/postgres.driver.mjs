// pg against a real Postgres: SCRAM, TLS, COPY in both directions and LISTEN.
import assert from 'node:assert/strict';
import { run } from '../support/driver.mjs';
import { startPostgres } from './fixtures/servers.mjs';

const { env, stop } = await startPostgres();
const { status, stdout, stderr } = await run(['fixtures/pg.mjs'], { env });
await stop();
assert.deepEqual([status, stdout], [0, 'passed\n'], stderr);
