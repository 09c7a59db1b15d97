// Methods, headers and whole bodies arrive as they were given, in both directions.
import assert from 'node:assert/strict';
import { describe, inHeddle, serveRoutes } from './fixtures/support.mjs';

const origin = await serveRoutes({
  '/describe': describe,
  '/echo': (request, response) => request.pipe(response),
  '/status': (_, response, query) => response.writeHead(Number(query.get('code')), 'Own Words').end(),
  '/headers': (_, response) =>
    response.writeHead(200, ['Set-Cookie', 'a=1', 'Set-Cookie', 'b=2', 'X-Latin', 'caf\xe9']).end(),
});

await inHeddle(async (origin) => {
  const sent = async (init, rest = '') => (await fetch(`${origin}/describe${rest}`, init)).json();

  const plain = await sent(undefined, '?q=한 글#fragment');
  assert.equal(plain.url, '/describe?q=%ED%95%9C%20%EA%B8%80');
  assert.equal(plain.headers.host, new URL(origin).host);
  assert.equal(plain.headers.accept, '*/*');
  assert.match(plain.headers['user-agent'], /^heddle\/\d/);
  assert.equal((await sent()).port, plain.port, 'the connection is kept');

  assert.equal((await sent(undefined, '?[]{}|^`\\%')).url, '/describe?[]{}|^`\\%');

  const own = await sent({
    method: 'PUT',
    body: '한글',
    headers: { Accept: 'a/b', Host: 'other', 'Content-Length': '1' },
  });
  assert.deepEqual([own.method, own.body, own.headers.accept, own.headers.host], ['PUT', '한글', 'a/b', 'other']);
  assert.equal(own.headers['content-length'], '6');
  assert.equal((await sent({ method: 'POST' })).headers['content-length'], '0');
  assert.equal((await sent({ headers: { Range: 'bytes=0-1' } })).headers['accept-encoding'], 'identity');
  const { headers } = await sent({ cache: 'reload', referrer: 'http://elsewhere.test/secret' });
  assert.deepEqual([headers['cache-control'], headers.referer], ['no-cache', 'http://elsewhere.test/']);

  for (const size of [1, 20_000, 3_000_000]) {
    const body = Uint8Array.from({ length: size }, (_, index) => index % 251);
    assert.deepEqual(await (await fetch(`${origin}/echo`, { method: 'POST', body })).bytes(), body);
  }

  const missing = await fetch(`${origin}/status?code=404#here`);
  assert.deepEqual([missing.status, missing.statusText, missing.url], [404, 'Own Words', `${origin}/status?code=404`]);
  assert.equal((await fetch(`${origin}/status?code=204`)).body, null);
  assert.equal((await fetch(`${origin}/describe`, { method: 'HEAD' })).body, null);
  const received = (await fetch(`${origin}/headers`)).headers;
  assert.deepEqual([received.getSetCookie(), received.get('x-latin')], [['a=1', 'b=2'], 'café']);

  const many = await Promise.all(Array.from({ length: 200 }, (_, index) => sent({ method: 'POST', body: `${index}` })));
  many.forEach(({ body }, index) => assert.equal(body, `${index}`));
}, origin);
