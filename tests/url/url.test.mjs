import assert from 'node:assert/strict';

const PARTS = ['protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'hash', 'origin'];
const partsOf = (text, base) => PARTS.map((part) => new URL(text, base)[part]).join('|');

assert.equal(
  partsOf('HTTPS://u:p@Example.com:8/a/../b?c=d#e'),
  'https:|u|p|example.com:8|example.com|8|/b|?c=d|#e|https://example.com:8',
);
assert.equal(partsOf('http://[::1]:80?#'), 'http:|||[::1]|[::1]||/|||http://[::1]');
assert.equal(partsOf('mailto:a@b'), 'mailto:||||||a@b|||null');
assert.equal(partsOf('web+x:/.//p'), 'web+x:||||||//p|||null');
assert.equal(new URL('../한 글.js', 'file:///a/b/c.js').href, 'file:///a/%ED%95%9C%20%EA%B8%80.js');
assert.equal(new URL('https://bücher.example').hostname, 'xn--bcher-kva.example');
assert.equal(new URL(`http://a/${'x'.repeat(1e6)}`).pathname.length, 1e6 + 1);

assert.throws(() => new URL('/a'), { name: 'TypeError', code: 'ERR_INVALID_URL', input: '/a' });
assert.equal(URL.parse('http://a b'), null);
assert.equal(URL.canParse('a', 'http://b'), true);
assert.throws(() => structuredClone(new URL('http://a')), { name: 'DataCloneError' });

// The URL and its searchParams follow each other.
const url = new URL('http://a/?x=1#top');
const params = url.searchParams;
params.append('y', 'a b&c');
assert.equal(url.hash, '#top');
url.port = '81';
assert.equal(url.href, 'http://a:81/?x=1&y=a+b%26c#top');
url.search = 'z=%E2%82%AC&bad=%E2%zz';
assert.deepEqual(
  [...params],
  [
    ['z', '€'],
    ['bad', '\ufffd%zz'],
  ],
);
params.delete('z');
params.delete('bad');
assert.equal(url.href, 'http://a:81/#top');
url.port = 'no number';
assert.equal(url.port, '81');

const sorted = new URLSearchParams([
  ['b', '2'],
  ['a', '1'],
  ['b', '1'],
]);
sorted.sort();
assert.equal(`${sorted}`, 'a=1&b=2&b=1');
assert.equal(`${new URLSearchParams({ é: '~\ud800' })}`, '%C3%A9=%7E%EF%BF%BD');
