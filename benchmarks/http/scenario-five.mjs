// The same 50 users, in five scenarios. Run it without --duration, which would replace them.
import { check } from 'heddle/load';

const scenario = { executor: 'constant-vus', vus: 10, duration: process.env.DURATION ?? '10s' };
export const options = { scenarios: { a: scenario, b: scenario, c: scenario, d: scenario, e: scenario } };

export default async function () {
  const response = await fetch(process.env.TARGET);
  check(await response.json(), { 'id is 7': (body) => body.id === 7 });
}
