// A handler that asks V8 for the impossible costs its own request, and the server goes on.
import assert from 'node:assert/strict';
import { start, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'app.mjs': `export default { fetch: ({ url }) => new Response(url.endsWith('fatal') ? 'x'.repeat(2 ** 27 + 1).split('') : 'fine') };`,
});
const server = start(['serve', '--port', '0', 'app.mjs'], { cwd });
const [origin] = await server.waitFor(/http:\/\/127\S+/, 'stdout');
assert.equal((await fetch(`${origin}fatal`)).status, 503);
assert.equal(await (await fetch(origin)).text(), 'fine');
await server.stop('SIGTERM');
