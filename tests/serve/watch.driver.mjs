// --watch reloads when any file of the program changes, also after a change that broke it.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../support/driver.mjs';
import { request, serve } from './fixtures/support.mjs';

const cwd = tempFolder({
  'app.ts': "import text from './text.mjs'; export default { fetch: (): Response => new Response(text) };",
  'text.mjs': "export default 'one';",
  'more.mjs': 'export default default',
});
const { origin, waitFor, stop } = await serve('app.ts', '--workers 1 --watch', { cwd });

writeFileSync(join(cwd, 'text.mjs'), "export { default } from './more.mjs';");
await waitFor(/keeps serving/, 'stderr');
assert.equal((await request(origin)).text, 'one');

writeFileSync(join(cwd, 'more.mjs'), "export default 'two';");
await waitFor(/Reloaded/);
assert.equal((await request(origin)).text, 'two');
assert.equal((await stop()).status, 0);
