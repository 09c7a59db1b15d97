// Who may reach the debugger.
import assert from 'node:assert/strict';
import { run } from '../support/driver.mjs';
import { UPGRADE, debug, get } from './fixtures/client.mjs';

const { heddle, url, address, main } = await debug(['eval', '--inspect=0', 'setInterval(() => {}, 1000)']);
const { hostname, port, pathname } = new URL(url);
assert.equal(hostname, '127.0.0.1');
assert.equal((await get(address, '/json')).body[0].webSocketDebuggerUrl, url);
assert.match((await get(address, '/json/version')).body.Browser, /^heddle\//);

for (const [headers, isAllowed] of [
  [{ host: `localhost:${port}` }, true],
  [{ host: `[::1]:${port}` }, true],
  [{ origin: 'devtools://devtools' }, true],
  [{ host: `page.test:${port}` }, false],
  [{ host: `localhost.page.test:${port}` }, false],
  [{ host: '127.0.0.1.page.test' }, false],
  [{ host: 'page.test@127.0.0.1' }, false],
  [{ origin: 'https://page.test' }, false],
  [{ origin: `http://localhost:${port}` }, false],
  [{ origin: 'null' }, false],
]) {
  const [list, upgrade] = [
    await get(address, '/json', headers),
    await get(address, pathname, { ...UPGRADE, ...headers }),
  ];
  upgrade.socket?.destroy();
  assert.deepEqual([list.status, upgrade.status], isAllowed ? [200, 101] : [403, 403], JSON.stringify(headers));
}
assert.equal((await get(address, '/0', UPGRADE)).status, 404);
assert.equal((await get(address, pathname)).status, 400);
assert.equal(await main.evaluate('6 * 7'), 42);

const taken = await run(['eval', `--inspect=${address}`, '1']);
assert.equal(taken.status, 1);
assert.match(taken.stderr, /cannot listen for debuggers on .*in use/);
assert.match((await run(['eval', '--inspect=70000', '1'])).stderr, /port from 0 to 65535/);
await heddle.stop();
