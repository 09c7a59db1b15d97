// A drain cuts no slow reader's response, and the script hears of it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect as connectHttp2 } from 'node:http2';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tempFolder } from '../support/driver.mjs';
import { fixture, serve } from './fixtures/support.mjs';

const HUGE = 16_000_000;

async function readSlowly(signal) {
  const { origin, port, child, waitFor, stop, ended } = await serve(fixture('app.mjs'));
  const sockets = [
    'GET /huge HTTP/1.1\r\nhost: h\r\nconnection: close\r\n\r\n',
    'GET /huge HTTP/1.0\r\n\r\n',
    'GET /huge HTTP/1.1\r\nhost: h\r\n\r\n',
    'POST /huge HTTP/1.1\r\nhost: h\r\ncontent-length: 10\r\nexpect: 100-continue\r\n\r\n',
  ].map((text) => {
    const socket = connect(port, '127.0.0.1');
    socket.write(text);
    return socket;
  });
  const session = connectHttp2(origin, { settings: { initialWindowSize: 4 << 20 } });
  const stream = session.request({ ':path': '/huge' });
  await Promise.all([...sockets, stream].map((source) => once(source, 'readable')));
  child.kill(signal);
  await waitFor(/Draining|Reloaded/);
  await sleep(1000);
  for (const socket of sockets) {
    const all = Buffer.concat(await socket.toArray());
    assert.equal(all.length - all.indexOf('\r\n\r\n') - 4, HUGE);
  }
  assert.equal(Buffer.concat(await stream.toArray()).length, HUGE);
  session.destroy();
  const { status, stderr } = await (signal === 'SIGHUP' ? stop() : ended);
  assert.deepEqual([status, stderr], [0, '']);
}
await Promise.all(['SIGTERM', 'SIGHUP'].map(readSlowly));

const app = join(
  tempFolder({
    'app.mjs': `const streams = [];
      for (const name of process.argv.slice(2)) {
        process.once(name, async (signal) => {
          for (const stream of streams) stream.close();
          await new Promise((resolve) => setTimeout(resolve, 700));
          console.log('flushed after', signal);
        });
      }
      const start = (stream) => streams.push(stream) && stream.enqueue(new TextEncoder().encode('open'));
      export default { fetch: () => new Response(new ReadableStream({ start })) };`,
  }),
  'app.mjs',
);
await Promise.all(
  [
    ['SIGTERM', 'SIGTERM SIGINT', 'SIGTERM'],
    ['SIGINT', 'SIGTERM SIGINT', 'SIGINT'],
    ['SIGINT', 'SIGTERM', 'SIGTERM'],
    ['SIGHUP', 'SIGTERM', 'SIGTERM'],
  ].map(async ([sent, listened, heard]) => {
    const { origin, child, waitFor, stop, ended } = await serve(app, `--workers 1 -- ${listened}`);
    const response = await fetch(origin);
    child.kill(sent);
    assert.equal(await response.text(), 'open');
    assert.equal((await waitFor(/flushed after (\w+)/))[1], heard);
    const { status, stderr } = await (sent === 'SIGHUP' ? stop() : ended);
    assert.deepEqual([status, stderr], [0, '']);
  }),
);
