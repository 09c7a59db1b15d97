// While a package such as msw takes new connections, `fetch` goes through node:net, and behaves as before.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';

const server = http.createServer((request, response) => {
  if (request.url === '/moved') response.writeHead(302, { location: '/' }).end();
  else if (request.url !== '/never') request.pipe(response.setHeader('x-method', request.method));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;

let connections = 0;
let isForbidden = true;
const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  if (isForbidden) throw new Error('No network');
  connections++;
  return connect.apply(this, args);
};

await assert.rejects(fetch(url), (error) => error.cause.message === 'No network');
isForbidden = false;
assert.equal(await (await fetch(url, { method: 'DELETE', body: 'whole' })).text(), 'whole');
const body = new Blob(['streamed']).stream();
assert.equal(await (await fetch(url, { method: 'POST', body, duplex: 'half' })).text(), 'streamed');
const moved = await fetch(`${url}/moved`);
assert.deepEqual([moved.redirected, moved.headers.get('x-method'), await moved.text()], [true, 'GET', '']);
assert.ok(connections > 0);
await assert.rejects(fetch(`${url}/never`, { signal: AbortSignal.timeout(50) }), { name: 'TimeoutError' });
server.close();
server.closeAllConnections();
await assert.rejects(fetch(url), { name: 'TypeError' });
