// A response's headers describe its bytes and its own connection, and a client can tell when it was cut off.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { gzipSync } from 'node:zlib';
import { serveRoutes } from '../net/fixtures/support.mjs';
import { curl, fixture, rawRequest, serve } from './fixtures/support.mjs';

const { origin, port, stop } = await serve(fixture('app.mjs'));
const text = 'hello world '.repeat(100);
const upstream = await serveRoutes({
  '/': (_, response) =>
    response
      .setHeader('content-encoding', 'gzip')
      .setHeader('connection', 'keep-alive, X-Hop')
      .setHeader('keep-alive', 'timeout=65')
      .setHeader('x-hop', 'private')
      .end(gzipSync(text)),
});

for (const protocol of ['--http1.1', '--http2-prior-knowledge']) {
  for (const route of ['proxy?', 'rewrap?', 'buffered?', 'transformed?', 'cached?', 'cached?original&']) {
    const [head, body] = (await curl(protocol, '-i', `${origin}/${route}to=${upstream}`)).split('\r\n\r\n');
    assert.equal(body, text, route);
    assert.doesNotMatch(head, /gzip|keep-alive|x-hop/i, route);
    assert.match(head, /date: .* GMT/);
  }
  assert.match(await curl(protocol, '-i', `${origin}/declared?length=11`), /content-length: 11[^]*hello world$/);
  for (const length of [0, 5, 8, 12, 'many']) {
    await assert.rejects(curl(protocol, `${origin}/declared?length=${length}`), `${protocol} ${length}`);
  }
}

// Over HTTP/1.0 a stream ends with its connection, so only a reset shows a failure.
await assert.rejects(curl('--http1.0', `${origin}/broken`));
assert.equal(await curl('--http1.0', `${origin}/transformed?to=${upstream}`), text);

const session = connect(origin);
const upload = session.request({ ':method': 'POST', ':path': '/size', expect: '100-continue' });
await once(upload, 'continue');
assert.equal((await upload.end('the body').toArray()).join(''), '8');
const unwanted = session.request({ ':method': 'POST', ':path': '/worker', expect: '100-continue' });
unwanted.on('continue', () => assert.fail('The handler did not ask for the body'));
assert.equal((await once(unwanted, 'response'))[0][':status'], 200);
session.destroy();

// Most URLs are never parsed. All must come out as if they had been.
for (const host of [
  'a.test',
  'A.test',
  'a.test:80',
  'a.test:443',
  'a.test:080',
  'a.test:',
  'a.test.',
  '1.2.3.4:81',
  '1.2.3',
  '01.2.3.4',
  '0x7f.1',
  'a.1',
  'a:65536',
  'a:+1',
  'xn--a.test',
  '[0::1]',
  'a_b',
  '',
]) {
  const answer = await rawRequest(port, `GET /p?q HTTP/1.1\r\nhost: ${host}\r\nconnection: close\r\n\r\n`).ended;
  const expected = host !== '' && URL.canParse(`http://${host}/`) ? new URL(`http://${host}/p?q`).href : undefined;
  assert.equal(/"url":"(.*?)"/.exec(answer)?.[1], expected, host);
}

assert.match((await stop()).stderr, /longer than its Content-Length of 5/);
