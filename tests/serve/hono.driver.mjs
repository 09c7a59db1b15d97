import assert from 'node:assert/strict';
import { fixture, serve } from './fixtures/support.mjs';

const { origin, stop } = await serve(fixture('hono.mjs'));
const get = (path, init) => fetch(origin + path, init);

const user = await get('/users/7?tab=한글');
assert.deepEqual([await user.json(), user.headers.get('access-control-allow-origin')], [{ id: '7', tab: '한글' }, '*']);
assert.equal((await get('/missing')).status, 404);

const body = new FormData();
body.set('name', 'me');
body.set('file', new Blob(['contents']), 'a.txt');
assert.equal(await (await get('/form', { method: 'POST', body })).text(), 'me contents');

const counted = await get('/count', { headers: { cookie: 'count=1' }, redirect: 'manual' });
assert.deepEqual([counted.status, counted.headers.get('set-cookie')], [302, 'count=2; Path=/']);

const page = await get('/page');
assert.deepEqual([page.headers.get('content-encoding'), (await page.text()).length], ['gzip', 11_000]);
assert.equal((await get('/page', { headers: { 'if-none-match': page.headers.get('etag') } })).status, 304);

assert.equal((await get('/private')).status, 401);
assert.equal(await (await get('/private', { headers: { authorization: `Basic ${btoa('me:pass')}` } })).text(), 'in');
assert.equal(await (await get('/events')).text(), 'data: a\n\ndata: b\n\n');
assert.equal((await stop()).stderr, '');
