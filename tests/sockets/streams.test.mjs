import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { seeded } from '../support/random.mjs';
import { sleep } from '../support/workers.mjs';
import { HOST, listen, numbered, pair, readAll, until } from './fixtures/connections.mjs';

// Any mix of text, bytes and corking arrives whole and in order, also when the reader keeps pausing.
for (let seed = 0; seed < 4; seed++) {
  const random = seeded(seed);
  const [client, accepted] = await pair();
  const received = readAll(accepted);
  accepted.on('data', () => random.chance(0.05) && setTimeout(() => accepted.resume(), 1, accepted.pause()));
  const expected = [];
  const order = [];
  for (let i = 0; i < 400; i++) {
    const size = random.pick([0, 1, 40, 1100, 20_000, 140_000]);
    const [chunk, encoding] = random.pick([
      () => [Buffer.alloc(size, i)],
      () => [`${i}é한😀\ud800`.repeat(size / 8), 'utf8'],
      () => [`${i}é`.repeat(size / 4), 'latin1'],
      () => ['c0ffee'.repeat(size / 6), 'hex'],
    ])();
    expected.push(Buffer.from(chunk, encoding));
    if (random.chance(0.1)) client.cork();
    client.write(chunk, encoding, () => order.push(i));
    if (random.chance(0.3)) client.uncork();
    if (random.chance(0.05)) await sleep(1);
  }
  const whole = Buffer.concat(expected);
  assert.equal(client.bytesWritten, whole.length);
  await new Promise((resolve) => client.resume().end(resolve));
  assert.ok(whole.equals(await received), `seed ${seed}`);
  assert.deepEqual(order, [...expected.keys()]);
  assert.equal(accepted.bytesRead, whole.length);
}

// A reader that does not read stops the writer, and buffers little itself.
{
  const [client, accepted] = await pair();
  const piece = numbered(1 << 20);
  let written = 0;
  const writing = (async () => {
    for (; written < 64; written++) if (!client.write(piece)) await once(client, 'drain');
    client.resume().end();
  })();
  await sleep(200);
  assert.ok(written < 32, `${written} MiB were written`);
  assert.ok(accepted.readableLength <= 128 * 1024);
  let count = 0;
  for await (const chunk of accepted) count += chunk.length;
  await writing;
  assert.equal(count, 64 << 20);
}

// A half-open socket answers after the end of the question.
{
  const [client, accepted] = await pair({ allowHalfOpen: true });
  client.end('question');
  assert.equal(String(await accepted.toArray()), 'question');
  await sleep(5);
  accepted.end('answer');
  assert.equal(String(await readAll(client)), 'answer');
}

// Peers that fail.
{
  const [client, accepted] = await pair();
  accepted.resetAndDestroy();
  assert.equal((await once(client, 'error'))[0].code, 'ECONNRESET');

  const [writer, vanishing] = await pair();
  const outcome = new Promise((resolve) => writer.write(Buffer.alloc(64 << 20), resolve));
  const failure = once(writer, 'error');
  vanishing.destroy();
  assert.match((await failure)[0].code, /ECONNRESET|EPIPE/);
  assert.ok((await outcome) instanceof Error);

  const closed = await listen();
  const { port } = closed.address();
  closed.close();
  const [refusal] = await once(net.connect(port, HOST), 'error');
  assert.equal(refusal.message, `connect ECONNREFUSED ${HOST}:${port}`);
}

// An address that refuses is followed by the next.
{
  const server = await listen((socket) => socket.end('second'));
  const found = ['127.0.0.2', HOST].map((address) => ({ address, family: 4 }));
  const client = net.connect({ host: 'name', port: server.address().port, lookup: (_, __, done) => done(null, found) });
  assert.equal(String(await readAll(client)), 'second');
  assert.equal(client.autoSelectFamilyAttemptedAddresses.length, 2);
  server.close();
}

// A listener that throws costs no later data.
{
  const [client, accepted] = await pair();
  let [count, caught] = [0, 0];
  process.on('uncaughtException', (error) => (error === 'thrown' ? caught++ : process.exit(1)));
  accepted.on('data', (chunk) => {
    count += chunk.length;
    throw 'thrown';
  });
  client.resume().end(Buffer.alloc(1 << 20));
  await once(accepted, 'end');
  process.removeAllListeners('uncaughtException');
  assert.equal(count, 1 << 20);
  assert.ok(caught > 1);
}

// A time-out counts from the last activity, and comes again after more.
{
  const [client, accepted] = await pair();
  let lastWrite;
  const quietFor = [];
  client.on('timeout', () => quietFor.push(performance.now() - lastWrite));
  accepted.resume();
  client.setTimeout(60_000).setTimeout(40);
  for (const round of [1, 2]) {
    for (let i = 0; i < 5; i++) {
      lastWrite = performance.now();
      client.write('.');
      await sleep(10);
    }
    await until(() => quietFor.length >= round);
  }
  assert.ok(Math.min(...quietFor) >= 39, String(quietFor));
  client.destroy();
}

// Events keep the async context in which the socket connected.
{
  const storage = new AsyncLocalStorage();
  const server = await storage.run('server', listen, (socket) => socket.end(storage.getStore()));
  const client = storage.run('client', () => net.connect(server.address().port, HOST));
  const seen = await new Promise((resolve) => client.on('data', (chunk) => resolve([`${chunk}`, storage.getStore()])));
  assert.deepEqual(seen, ['server', 'client']);
  server.close();
}

// A Unix socket's file goes with its server.
{
  const folder = mkdtempSync(`${tmpdir()}/소켓 `);
  const path = `${folder}/s`;
  const server = net.createServer((socket) => socket.pipe(socket)).listen(path);
  assert.equal(String(await readAll(net.connect(path).end('echo'))), 'echo');
  server.close();
  assert.equal(existsSync(path), false);
  rmSync(folder, { recursive: true });
}
