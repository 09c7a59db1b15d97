// The workers of `heddle load` reach one map by its name, or through what setup() returns.
import assert from 'node:assert/strict';
import { load } from '../load/fixtures/support.mjs';

const SCRIPT = `import { SharedMap } from 'heddle';
const counts = new SharedMap({ name: 'counts' });
counts.add('workers');
export const setup = () => ({ accounts: new SharedMap() });
export default (user) => void user.data.accounts.set(counts.add('next'), user.id);
export function teardown({ accounts }) {
  console.log(JSON.stringify({ ...Object.fromEntries(counts), accounts: accounts.size }));
}`;
const { status, stdout, stderr } = await load(SCRIPT, '--workers', '2', '--vus', '4', '--iterations', '400');
assert.equal(status, 0, stderr);
assert.match(stdout + stderr, /\{"workers":3,"next":400,"accounts":400\}/);
