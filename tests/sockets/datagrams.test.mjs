import assert from 'node:assert/strict';
import dgram from 'node:dgram';
import { once } from 'node:events';
import { HOST, numbered } from './fixtures/connections.mjs';

const send = (socket, ...args) =>
  new Promise((resolve) => socket.send(...args, (error, count) => resolve(error?.code ?? count)));

const server = dgram.createSocket('udp4').bind(0, HOST);
await once(server, 'listening');
const { port } = server.address();
const client = dgram.createSocket('udp4');

// Each datagram stays one message, whatever its size, and a later one does not overwrite it.
const sent = [Buffer.alloc(0), Buffer.from('é'), numbered(65_504), numbered(8)];
const received = [];
for (const bytes of sent) {
  const arrival = once(server, 'message');
  assert.equal(await send(client, [bytes.subarray(0, 1), bytes.subarray(1)], port, HOST), bytes.length);
  const [message, sender] = await arrival;
  assert.deepEqual(sender, { address: HOST, family: 'IPv4', port: client.address().port, size: bytes.length });
  received.push(message);
}
assert.deepEqual(received, sent);
assert.equal(await send(client, Buffer.alloc(70_000), port, HOST), 'EMSGSIZE');

// What is sent before the socket is bound survives an early close.
const brief = dgram.createSocket('udp4');
brief.send('last words', port, HOST);
brief.close();
assert.equal(String((await once(server, 'message'))[0]), 'last words');

const rival = dgram.createSocket('udp4').bind(port, HOST);
assert.equal((await once(rival, 'error'))[0].code, 'EADDRINUSE');
rival.close();

// A connected socket hears that its peer is gone.
client.connect(port, HOST);
await once(client, 'connect');
server.close();
client.send('anyone?');
assert.equal((await once(client, 'error'))[0].code, 'ECONNREFUSED');
client.close();
