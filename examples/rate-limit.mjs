// A server whose workers share one rate limit and one cache.
//   heddle serve examples/rate-limit.mjs
//   for i in $(seq 25); do curl -si localhost:8000/primes?below=5000000 | grep -iE '^(HTTP|x-cache)'; done

import { SharedMap } from 'heddle';
import { remoteAddress } from 'heddle/serve';

const MOST_REQUESTS = 20;
const WINDOW_SECONDS = 10;
const LARGEST_BOUND = 50_000_000;

// Each worker runs this file, so the names are what give them the same maps. Both outlast a reload.
const requests = new SharedMap({ name: 'requests', ttl: WINDOW_SECONDS * 1000, maxBytes: 16 << 20 });
const answers = new SharedMap({ name: 'answers', ttl: 60_000, maxBytes: 64 << 20 });

function describePrimes(below) {
  const isComposite = new Uint8Array(below);
  const answer = { below, count: 0, largest: null };
  for (let n = 2; n < below; n++) {
    if (isComposite[n]) continue;
    answer.count++;
    answer.largest = n;
    for (let multiple = n * n; multiple < below; multiple += n) isComposite[multiple] = 1;
  }
  return answer;
}

export default {
  fetch(request) {
    // A client's first request starts its window. `add` does not extend it.
    if (requests.add(remoteAddress(request)?.address ?? 'local', 1) > MOST_REQUESTS) {
      return new Response('Too many requests\n', { status: 429, headers: { 'retry-after': `${WINDOW_SECONDS}` } });
    }

    const { pathname, searchParams } = new URL(request.url);
    if (pathname !== '/primes') return new Response('Try /primes?below=1000\n', { status: 404 });
    const below = Number(searchParams.get('below'));
    if (!Number.isInteger(below) || below < 1 || below > LARGEST_BOUND) {
      return new Response(`below must be a whole number from 1 to ${LARGEST_BOUND}\n`, { status: 400 });
    }

    const cached = answers.get(below);
    const answer = cached ?? describePrimes(below);
    if (cached === undefined) answers.set(below, answer);
    return Response.json(answer, { headers: { 'x-cache': cached === undefined ? 'miss' : 'hit' } });
  },
};
