// A request reaches a real server with its body, whether the service worker forwards it or lets it pass.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { run } from '../support/driver.mjs';

const server = createServer(async (request, response) => response.end(`${request.headers.via} ${await text(request)}`));
await once(server.listen(0, '127.0.0.1'), 'listening');
const script = fileURLToPath(new URL('./fixtures/upload.mjs', import.meta.url));
const { status, stdout, stderr } = await run([script, `http://127.0.0.1:${server.address().port}`]);
server.close();
assert.equal(stderr, '');
assert.equal(stdout, 'service worker abc\n'.repeat(3) + 'undefined abc\n'.repeat(3));
assert.equal(status, 0);
