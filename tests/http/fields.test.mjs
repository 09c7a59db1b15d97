// The fields of outgoing messages against a plain Map, though names, values and lines are remembered between messages.
import assert from 'node:assert/strict';
import http from 'node:http';

let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;
const VALUES = ['', 'same', 'same', 'other', 'é', 7, ['a', 'same'], 'x'.repeat(300)];

for (let round = 0; round < 300; round++) {
  const response = new http.ServerResponse({ method: 'GET', httpVersionMajor: 1, httpVersionMinor: 1 });
  const expected = new Map();
  const nameCount = round % 2 === 0 ? 4 : 40;
  for (let step = below(80); step > 0; step--) {
    const name = `${'xX'[below(2)]}-${below(nameCount)}`;
    const [key, value, action] = [name.toLowerCase(), VALUES[below(VALUES.length)], below(6)];
    if (action === 0) {
      response.removeHeader(name);
      expected.delete(key);
    } else if (action === 1) {
      assert.throws(() => response.setHeader(name, 'a\r\nb: c'), { code: 'ERR_INVALID_CHAR' });
      assert.throws(() => response.setHeader(name, 'a\r\nb: c'), { code: 'ERR_INVALID_CHAR' });
    } else {
      response.setHeader(name, value);
      expected.set(key, [name, value]);
    }
    assert.equal(response.getHeader(name), expected.get(key)?.[1]);
  }
  assert.deepEqual(response.getHeaderNames(), [...expected.keys()]);

  const [sendDate, shouldKeepAlive] = [below(2) === 0, below(2) === 0];
  Object.assign(response, { sendDate, shouldKeepAlive }).writeHead(200);
  const lines = [
    'HTTP/1.1 200 OK',
    ...[...expected.values()].flatMap(([name, value]) => [value].flat().map((each) => `${name}: ${each}`)),
    ...(sendDate ? ['Date'] : []),
    `Connection: ${shouldKeepAlive ? 'keep-alive' : 'close'}`,
    'Transfer-Encoding: chunked',
  ];
  assert.equal(response._header.replace(/Date: .* GMT/, 'Date'), `${lines.join('\r\n')}\r\n\r\n`);
}
