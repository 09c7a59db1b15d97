import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

async function first(event, source, options) {
  const worker = new Worker(source, { eval: typeof source === 'string', ...options });
  return (await once(worker, event))[0];
}

const send = (expression) => `require('node:worker_threads').parentPort.postMessage(${expression})`;

assert.equal(await first('message', `const __filename = 'mine'; ${send('__filename')}`), 'mine');

const execArgv = [
  '--import',
  'data:text/javascript,order.push("import")',
  '--no-warnings',
  '-r',
  './fixtures/preload.cjs',
];
assert.deepEqual(await first('message', send('order'), { execArgv }), ['require', 'import']);
assert.equal((await first('error', '', { execArgv: ['--require=./absent.cjs'] })).code, 'MODULE_NOT_FOUND');
assert.throws(() => new Worker('', { eval: true, execArgv: ['--nonsense'] }), { code: 'ERR_WORKER_INVALID_EXEC_ARGV' });

assert.equal(await first('error', 'throw Symbol.for("thrown")'), Symbol.for('thrown'));
assert.equal((await first('error', new URL('data:text/plain,'))).code, 'ERR_UNKNOWN_MODULE_FORMAT');
