// Searches of a social graph, which together visit each person about four times.
// With share the graph is sent by reference. Without, each worker is sent one copy.
import { open, share } from '../pool.mjs';

const [PEOPLE, FRIENDS, SEARCHES, WORKERS] = [400_000, 8, 22_000, 2];
let seed = 1;
const anyone = () => (seed = (seed * 48271) % 2147483647) % PEOPLE;
const some = (count) => Array.from({ length: count }, anyone);

const people = share(
  Array.from({ length: PEOPLE }, (_, id) => ({
    name: `Person ${id}`,
    city: `city ${id % 50}`,
    friends: some(FRIENDS),
  })),
);
const pool = await open(new URL('./tasks.mjs', import.meta.url), WORKERS);
const counts = Array.from({ length: WORKERS }, () =>
  pool.run('neighbours', { people, starts: some(SEARCHES / WORKERS) }),
);
console.log((await Promise.all(counts)).join(' '));
await pool.close();
