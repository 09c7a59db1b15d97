import fs from 'node:fs';
import os from 'node:os';
import { once } from 'node:events';
import pino from 'pino';
const dir = fs.mkdtempSync(`${os.tmpdir()}/log-`),
  destination = `${dir}/app.log`,
  count = 100000;
const transport = pino.transport({
  target: 'pino-pretty',
  options: { destination, colorize: false, singleLine: true },
});
await once(transport, 'ready');
const log = pino({ base: null, timestamp: false }, transport).child({ service: 'jobs' });
for (let i = 0; i < count; i++) {
  log.info({ job: i, user: { id: i % 50 } }, 'finished %s', 'résumé');
  if (i % 500 === 0) await new Promise(setImmediate);
}
transport.ref();
transport.end();
await once(transport, 'close');
const lines = fs.readFileSync(destination, 'utf8').trimEnd().split('\n');
console.log(lines.length, lines.at(-1));
fs.rmSync(dir, { recursive: true });
