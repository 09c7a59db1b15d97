// The fast codec gives what V8's serializer gives, locally and across threads, while collections move its classes.
import { seeded } from '../support/random.mjs';
import { collect, nextMessage, startWorker } from '../support/workers.mjs';
import { watchPath } from './fixtures/path.mjs';
import { arbitrary, assertSame, throughV8 } from './fixtures/values.mjs';

const random = seeded(1);
const echo = startWorker(() => {
  onmessage = ({ data }) => postMessage(data);
});
const [rounds, assertPath] = [Number(process.env.ROUNDS ?? 400), watchPath()];
for (let round = 0; round < rounds; round++) {
  const value = arbitrary(random);
  const expected = throughV8(value);
  assertSame(structuredClone(value), expected);
  echo.postMessage(value);
  if (round % 50 === 0) {
    const [reply] = await Promise.all([nextMessage(echo), collect()]);
    assertSame(reply, expected);
  } else {
    assertSame(await nextMessage(echo), expected);
  }
}
// Each round has three messages. Few values have something that the fast path leaves to V8.
assertPath(rounds * 3, rounds);
echo.terminate();
