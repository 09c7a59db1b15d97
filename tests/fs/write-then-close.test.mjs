// Closing a handle waits for every chunk of a `writeFile` that is under way.
import assert from 'node:assert/strict';
import { mkdtemp, open, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { setTimeout } from 'node:timers/promises';

async function* slowly(text, error) {
  for (const letter of text) yield await setTimeout(2, letter);
  if (error) throw error;
}

const folder = await mkdtemp(`${tmpdir()}/write-`);
for (const error of [undefined, new RangeError('the source failed')]) {
  const handle = await open(`${folder}/file`, 'w');
  const written = handle.writeFile(slowly('weft', error), { flush: true }).catch((failure) => failure);
  await handle.close();
  assert.equal(await readFile(`${folder}/file`, 'utf8'), 'weft');
  assert.equal(await written, error);
  await assert.rejects(handle.writeFile(['more']), { code: 'EBADF' });
}
await rm(folder, { recursive: true });
