// msw and nock take over TLS on an open socket through `_wrapHandle` and `_start`. No handshake may then reach the peer.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import tls from 'node:tls';

const server = net.createServer();
await once(server.listen(0, '127.0.0.1'), 'listening');
const plain = net.connect(server.address().port, '127.0.0.1');
const [[peer]] = await Promise.all([once(server, 'connection'), once(plain, 'connect')]);

const { prototype } = tls.TLSSocket;
const { _wrapHandle: wrapHandle } = prototype;
const calls = [];
prototype._wrapHandle = function (below) {
  calls.push(below === plain);
  return wrapHandle.call(this, below, undefined, false);
};
prototype._start = () => calls.push('start');

tls.connect({ socket: plain });
assert.deepEqual(calls, [true, 'start']);
plain.end('still plain');
assert.equal(await text(peer), 'still plain');
plain.destroy();
server.close();
