import assert from 'node:assert/strict';
import querystring from 'node:querystring';
import url, { fileURLToPath, pathToFileURL } from 'node:url';

for (const path of ['/a b/한글#?%.js', '/back\\slash/', '/line\nbreak']) {
  assert.equal(fileURLToPath(pathToFileURL(path)), path);
}
assert.throws(() => fileURLToPath('file:///a%2Fb'), { code: 'ERR_INVALID_FILE_URL_PATH' });
assert.throws(() => fileURLToPath('http://a/b'), { code: 'ERR_INVALID_URL_SCHEME' });
assert.equal(url.URL, URL);
assert.equal(url.domainToUnicode(url.domainToASCII('español.com')), 'español.com');
assert.equal(url.format(new URL('https://u:p@a.test/?b#c'), { auth: false, fragment: false }), 'https://a.test/?b');

const parsed = url.parse('http://u%40:p@Host.test:8/a b?x=1&x=2#h', true);
assert.deepEqual(
  { ...parsed, query: { ...parsed.query } },
  {
    protocol: 'http:',
    slashes: true,
    auth: 'u@:p',
    host: 'host.test:8',
    port: '8',
    hostname: 'host.test',
    hash: '#h',
    search: '?x=1&x=2',
    query: { x: ['1', '2'] },
    pathname: '/a%20b',
    path: '/a%20b?x=1&x=2',
    href: 'http://u%40:p@host.test:8/a%20b?x=1&x=2#h',
  },
);
assert.equal(
  url.format({ protocol: 'https', hostname: '::1', port: 2, pathname: 'a', query: { b: 'c d' } }),
  'https://[::1]:2/a?b=c%20d',
);
assert.equal(url.resolve('http://a/b/c/d?q', '../g#s'), 'http://a/b/g#s');
assert.equal(url.resolve('/one/two', 'three'), '/one/three');

assert.deepEqual(
  { ...querystring.parse('a=1&a=2&b=x+y&c=%zz&__proto__=p') },
  { a: ['1', '2'], b: 'x y', c: '%zz', ['__proto__']: 'p' },
);
assert.equal(querystring.stringify({ a: [1, 2], b: 'é', c: null }, ';', ':'), 'a:1;a:2;b:%C3%A9;c:');
