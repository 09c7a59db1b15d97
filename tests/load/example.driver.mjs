import assert from 'node:assert/strict';
import { run, start } from '../support/driver.mjs';

const server = start(['serve', '../../examples/server.mjs', '--port', '0', '--workers', '1']);
const [TARGET] = await server.waitFor(/http:[^ ]*\d/);
const flags = ['--vus', '3', '--iterations', '3', '--no-thresholds', '--json', '-'];
const { status, stdout } = await run(['load', '../../examples/load-test.mjs', ...flags], { env: { TARGET } });
await server.stop();
const { checks, chat_delay: delay, script_errors: errors } = JSON.parse(stdout).summary.metrics;
assert.deepEqual([status, checks.passes, delay.count, errors.count], [0, 3, 3, 0]);
