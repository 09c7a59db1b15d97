import assert from 'node:assert/strict';
import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const echo = fork('fixtures/echo.cjs', { serialization: 'advanced' });
const cycle = { big: 1n, map: new Map([[new Date(0), Buffer.alloc(300_000, 1)]]) };
cycle.self = cycle;
echo.send(cycle);
assert.deepEqual((await once(echo, 'message'))[0], cycle);

// Messages wait for a listener, in order.
for (const number of [1, 2, 3]) echo.send(number);
await sleep(50);
for (const number of [1, 2, 3]) assert.equal((await once(echo, 'message'))[0], number);
echo.disconnect();
assert.equal((await new Promise((resolve) => echo.send('late', resolve))).code, 'ERR_IPC_CHANNEL_CLOSED');
assert.deepEqual(await once(echo, 'close'), [0, null]);

const run = (source) => spawn(process.execPath, ['-e', source], { stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });

// What was sent before `disconnect` still arrives.
const [long] = await once(run('process.send("x".repeat(5e6)); process.disconnect()'), 'message');
assert.equal(long.length, 5e6);

// A child that does not listen ends by itself, and its own children and workers have no channel.
const quiet = run(`console.log(process.connected, process.env.NODE_CHANNEL_FD);
  new worker_threads.Worker('console.log(process.send)', { eval: true })`);
assert.equal(await text(quiet.stdout), 'true undefined\nundefined\n');

// A line that is not JSON is an error, and costs no other message.
const rude = spawn('sh', ['-c', `printf 'nonsense\\n"fine"\\n' >&3`], { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
const heard = [];
rude.on('error', (error) => heard.push(error.name)).on('message', (message) => heard.push(message));
await new Promise((resolve) => rude.on('close', resolve));
assert.deepEqual(heard, ['SyntaxError', 'fine']);
