import assert from 'node:assert/strict';
import { join } from 'node:path';
import { run } from '../support/driver.mjs';

// The second collects so often that objects are made, found and pinned in the middle of collections.
for (const flags of ['', ',--max-semi-space-size=1,--stress-incremental-marking,--stress-compaction']) {
  const script = join(import.meta.dirname, 'fixtures/identity.mjs');
  const { status, stderr } = await run([`--v8-flags=--expose-gc${flags}`, script], { seconds: 60 });
  assert.equal(status, 0, stderr);
}
