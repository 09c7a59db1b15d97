import assert from 'node:assert/strict';
import { describe, inHeddle, serveRoutes } from './fixtures/support.mjs';

const routes = {
  '/describe': describe,
  '/go': (_, response, query) =>
    response.writeHead(Number(query.get('code')), { location: query.get('to') }).end('moved'),
  '/loop': (_, response) => response.writeHead(302, { location: '/loop' }).end(),
  '/nowhere': (_, response) => response.writeHead(302).end('stay'),
};

await inHeddle(
  async ([origin, other]) => {
    const go = (code, to, init) => fetch(`${origin}/go?${new URLSearchParams({ code, to })}`, init);
    const failsWith = (promise, code) =>
      assert.rejects(promise, (error) => error instanceof TypeError && error.cause.code === code);

    for (const [code, method, body] of [
      [301, 'GET', ''],
      [302, 'GET', ''],
      [303, 'GET', ''],
      [307, 'POST', 'x'],
      [308, 'POST', 'x'],
    ]) {
      const response = await go(code, 'describe', { method: 'POST', body: 'x' });
      assert.deepEqual([response.redirected, response.url], [true, `${origin}/describe`]);
      const seen = await response.json();
      assert.deepEqual([seen.method, seen.body, 'content-type' in seen.headers], [method, body, body !== '']);
    }

    const headers = { authorization: 'secret', cookie: 'a=1', 'proxy-authorization': 'secret', 'x-kept': 'yes' };
    const passedOn = async (to) =>
      Object.keys((await (await go(302, to, { headers })).json()).headers).filter((name) => name in headers);
    assert.deepEqual(await passedOn('/describe'), Object.keys(headers));
    assert.deepEqual(await passedOn(`${other}/describe`), ['x-kept']);
    assert.deepEqual(await passedOn(`${other}/go?code=302&to=${origin}/describe`), ['x-kept']);

    const manual = await go(302, '/describe', { redirect: 'manual' });
    assert.deepEqual([manual.status, manual.headers.get('location'), await manual.text()], [302, '/describe', 'moved']);
    assert.equal(await (await fetch(`${origin}/nowhere`)).text(), 'stay');
    await failsWith(go(302, '/describe', { redirect: 'error' }), 'ERR_REDIRECT');
    await failsWith(go(302, import.meta.url), 'ERR_REDIRECT');
    await failsWith(
      go(307, '/describe', { method: 'POST', body: ReadableStream.from([new Uint8Array(1)]), duplex: 'half' }),
      'ERR_REDIRECT',
    );
    await failsWith(fetch(`${origin}/loop`), 'ERR_TOO_MANY_REDIRECTS');
  },
  [await serveRoutes(routes), await serveRoutes(routes)],
);
