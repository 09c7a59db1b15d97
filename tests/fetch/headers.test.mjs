import assert from 'node:assert/strict';

const headers = new Headers([
  ['B', ' 1 '],
  ['a', 'x'],
  ['b', '2'],
  ['Set-Cookie', 'k=1'],
  ['set-cookie', 'l=2'],
]);
assert.equal(headers.get('b'), '1, 2');
assert.deepEqual(
  [...headers],
  [
    ['a', 'x'],
    ['b', '1, 2'],
    ['set-cookie', 'k=1'],
    ['set-cookie', 'l=2'],
  ],
);
assert.deepEqual(new Response(null, { headers }).headers.getSetCookie(), ['k=1', 'l=2']);

const copy = new Headers(headers);
copy.set('b', '3');
copy.delete('a');
assert.deepEqual([copy.get('b'), copy.has('a'), headers.get('b'), headers.has('a')], ['3', false, '1, 2', true]);

// Nothing that a script gives can split a message.
for (const value of ['a\r\nb: c', 'a\nb', 'a\0', '한']) {
  assert.throws(() => headers.set('x', value), TypeError);
  assert.throws(() => new Response('', { statusText: value }), TypeError);
}
for (const name of ['', 'a b', 'a:', 'a\n']) assert.throws(() => headers.append(name, 'x'), TypeError);
assert.throws(() => new Request('http://a.test', { method: 'GET / HTTP/1.1\r\n' }), TypeError);
assert.equal(Response.redirect('/a b\r\nc').headers.get('location'), '/a%20b%0D%0Ac');
assert.throws(() => Response.error().headers.set('a', 'b'), /immutable/);
