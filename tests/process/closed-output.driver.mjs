// The reader of standard output goes away, as `| head -1` does.
import assert from 'node:assert/strict';
import { openSync } from 'node:fs';
import { run, start, tempFolder } from '../support/driver.mjs';

const onExit = "process.on('exit', (code) => { console.log('unread'); console.error('exit', code); });";
const heard = `process.exitCode = 3; const timer = setInterval(() => WRITE, 1);
  process.stdout.on('error', (error) => { clearInterval(timer); globalThis.code = error.code; });
  process.on('exit', () => console.error(code));`;
const cwd = tempFolder({
  'console.mjs': `${onExit} for (;;) console.log('line');`,
  'write.mjs': `${onExit} for (;;) process.stdout.write(Buffer.from('line'));`,
  'pipe.mjs': `import { Readable } from 'node:stream'; ${onExit}
    new Readable({ read() { setImmediate(() => this.push('line')); } }).pipe(process.stdout);`,
  'worker.mjs': `${onExit} new Worker('./endless.mjs'); setInterval(() => {}, 1000);`,
  'endless.mjs': "setInterval(() => console.log('line'), 1);",
  'heard-console.mjs': heard.replace('WRITE', "console.log('line')"),
  'heard-write.mjs': heard.replace('WRITE', "process.stdout.write('line')"),
  'failing.mjs': `${onExit} process.exit(4);`,
  'full.mjs': "console.log('lost'); console.error('carried on');",
  'test.mjs': `import { check } from 'heddle/load';
    export const options = { vus: 1, iterations: 3, thresholds: { checks: ['rate==1'] } };
    export default function () { console.log('line'); check(0, { never: () => false }); }`,
  'app.mjs': "export default { fetch() { console.log('line'); return new Response('served'); } };",
});

async function unread(...args) {
  const { child, ended } = start(args, { cwd });
  child.stdout.destroy();
  const { status, stderr } = await ended;
  return [status, stderr];
}

for (const name of ['console', 'write', 'pipe', 'worker']) {
  assert.deepEqual(await unread(`${name}.mjs`), [141, 'exit 141\n'], name);
}
assert.deepEqual(await unread('heard-console.mjs'), [3, 'EPIPE\n']);
assert.deepEqual(await unread('heard-write.mjs'), [3, 'EPIPE\n']);
assert.deepEqual(await unread('failing.mjs'), [4, 'exit 4\n']);
assert.equal((await unread('load', 'test.mjs'))[0], 99);

const full = await run(['full.mjs'], { cwd, stdio: ['ignore', openSync('/dev/full', 'w'), 'pipe'] });
assert.deepEqual([full.status, full.stderr], [0, 'carried on\n']);

const server = start(['serve', 'app.mjs', '--port', '0', '--workers', '1'], { cwd });
const [url] = await server.waitFor(/http:\S+/);
server.child.stdout.destroy();
for (let i = 0; i < 2; i++) assert.equal(await (await fetch(url)).text(), 'served');
await server.stop();
