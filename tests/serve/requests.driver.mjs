// What a handler sees and what its client gets, over HTTP/1.1.
import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { serveRoutes } from '../net/fixtures/support.mjs';
import { curl, fixture, rawRequest, serve } from './fixtures/support.mjs';

const { origin, port, stop } = await serve(fixture('app.mjs'));
const raw = (line, headers = 'host: h\r\n') => rawRequest(port, `${line}\r\n${headers}connection: close\r\n\r\n`).ended;
const urlFor = async (...args) => (await raw(...args)).match(/"url":"(.*?)"/)[1];

const seen = await (
  await fetch(`${origin}/a/b?c=d`, { method: 'PATCH', body: '한글', headers: { 'X-One': 'caf\xe9' } })
).json();
assert.deepEqual([seen.method, seen.url, seen.body, seen.address], ['PATCH', `${origin}/a/b?c=d`, '한글', '127.0.0.1']);
assert.equal(seen.headers['x-one'], 'café');

assert.equal(await urlFor('GET /a/../b/%2e/c HTTP/1.1', 'host: EXAMPLE.test:80\r\n'), 'http://example.test/b/c');
assert.equal(await urlFor('GET //other.test/x HTTP/1.1'), 'http://h//other.test/x');
assert.equal(await urlFor('GET /\xed\x95\x9c HTTP/1.1'), 'http://h/%ED%95%9C');
assert.equal(await urlFor('GET http://named.test/x HTTP/1.1'), 'http://named.test/x');
assert.equal(await urlFor('GET /old HTTP/1.0', ''), 'http://localhost/old');
for (const [target, normal] of [
  ['/a/../b', '/b'],
  ['/%2E/a', '/a'],
  ["/?'", '/?%27'],
  ['/a?b=c', '/a?b=c'],
]) {
  for (const host of ['h', 'h', 'H', 'H'])
    assert.equal(await urlFor(`GET ${target} HTTP/1.1`, `host: ${host}\r\n`), `http://h${normal}`);
}
for (const headers of ['', 'host: a\r\nhost: b\r\n', 'host: a/b\r\n', 'host: a@b\r\n', 'host:\r\n']) {
  assert.match(await raw('GET / HTTP/1.1', headers), /^HTTP\/1.1 400/, headers);
}
assert.match(await raw('NOT HTTP'), /^HTTP\/1.1 400/);

const custom = await fetch(`${origin}/custom`);
assert.deepEqual([custom.status, custom.statusText, await custom.text()], [201, 'Own Words', 'made']);
assert.deepEqual(custom.headers.getSetCookie(), ['a=1', 'b=2']);
assert.match(await raw('HEAD /custom HTTP/1.1'), /content-length: 4\r\n(.+\r\n)*\r\n$/);

const body = Uint8Array.from({ length: 3_000_000 }, (_, index) => index % 251);
assert.ok(Buffer.from(await (await fetch(`${origin}/echo`, { method: 'POST', body })).arrayBuffer()).equals(body));
assert.equal(
  await curl('-H', 'Expect: 100-continue', '--expect100-timeout', '60', '-d', 'four', `${origin}/size`),
  '4',
);
assert.equal(await curl('-H', 'Transfer-Encoding: chunked', '-d', 'four', `${origin}/size`), '4');

for (const path of ['large', 'large', 'blob', 'blob']) assert.ok((await curl(`${origin}/${path}`)) === 'x'.repeat(1e6));

const unread = (path) => `POST /${path} HTTP/1.1\r\nhost: h\r\ncontent-length: 1000000\r\n\r\n${'x'.repeat(1e6)}`;
assert.match(await raw(`${unread('custom')}${unread('nibble')}GET /next HTTP/1.1`), /made[^]*enough[^]*h\/next/);
const unsent = rawRequest(
  port,
  'POST /custom HTTP/1.1\r\nhost: h\r\ncontent-length: 5\r\nexpect: 100-continue\r\n\r\n',
);
assert.match(await unsent.ended, /^HTTP\/1.1 201/);

const pipelined = await raw('GET /1 HTTP/1.1\r\nhost: h\r\n\r\nGET /2 HTTP/1.1');
assert.deepEqual(pipelined.match(/http:\/\/h\/\d/g), ['http://h/1', 'http://h/2']);
const halfClosed = rawRequest(port, 'GET /custom HTTP/1.1\r\nhost: h\r\n\r\n');
halfClosed.socket.end();
assert.match(await halfClosed.ended, /made$/);

const upstream = await serveRoutes({
  '/': (_, response) => response.setHeader('content-encoding', 'gzip').end(gzipSync('packed')),
});
for (const route of ['proxy', 'rewrap'])
  assert.equal(await curl('--compressed', `${origin}/${route}?to=${upstream}`), 'packed');

assert.equal((await stop()).stderr, '');
