import assert from 'node:assert/strict';

const book = new URLPattern({ pathname: '/books/:id(\\d+)/:rest*' });
assert.deepEqual(book.exec('https://a.test/books/12/x/y?q').pathname.groups, { id: '12', rest: 'x/y' });
assert.equal(book.test('https://a.test/books/twelve'), false);
assert.equal(book.test('not a URL'), false);
assert.equal(book.test({ pathname: '/books/1' }), true);
assert.equal(book.hasRegExpGroups, true);

// Whether the path is read as segments depends on what the protocol's expression matches.
assert.equal(new URLPattern('http{s}?://*.test/a b').pathname, '/a%20b');
assert.equal(new URLPattern('(data|about)\\:a b').pathname, 'a b');

assert.equal(new URLPattern('/A', 'https://a.test', { ignoreCase: true }).test('/a', 'https://a.test'), true);
assert.throws(() => new URLPattern({ pathname: '/([)' }), /Invalid URL pattern/);
assert.throws(() => new URLPattern('/relative'), TypeError);

// The same text means another URL under another base, and results share nothing.
const item = new URLPattern({ hostname: 'a.test', pathname: '/:name' });
assert.deepEqual(
  ['https://a.test', 'https://b.test', undefined, 'https://a.test'].map((base) => item.test('/x', base)),
  [true, false, false, true],
);
item.exec('https://a.test/x').pathname.groups.name = 'changed';
assert.equal(item.exec('https://a.test/x').pathname.groups.name, 'x');
