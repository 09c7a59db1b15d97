// A failing handler gives a 500 that reveals nothing and a line in the log, and its worker carries on.
import assert from 'node:assert/strict';
import { fixture, request, serve } from './fixtures/support.mjs';

const { origin, waitFor, stop } = await serve(fixture('app.mjs'));
const before = await request(`${origin}/worker`);

for (const [path, logged] of [
  ['throws?token=private', /GET \S+\/throws failed: Error: secret throw\n +at /],
  ['rejects', /rejects failed: Error: secret rejection/],
  ['nothing', /nothing failed: TypeError: .*not a Response/],
  ['reflect?value=a%0D%0Aset-cookie:%20b', /reflect failed: TypeError/],
  ['reflect?value=a%01b', /x-value" cannot be sent/],
]) {
  assert.deepEqual(await request(`${origin}/${path}`), { status: 500, text: 'Internal Server Error' });
  await waitFor(logged, 'stderr');
}

await assert.rejects(request(`${origin}/broken`), { code: 'ECONNRESET' });
await waitFor(/secret stream/, 'stderr');
assert.equal((await request(`${origin}/stray`)).text, 'fine');
await waitFor(/stray rejection[^]*secret throw/, 'stderr');

assert.deepEqual(await request(`${origin}/worker`), before);
const { status, stderr } = await stop();
assert.equal(status, 0);
assert.doesNotMatch(stderr, /private/);
