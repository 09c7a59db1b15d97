const route = new URLPattern('https://primes.example/below/:limit(\\d+)');

function countPrimes(limit) {
  const isComposite = new Uint8Array(limit);
  let count = 0;
  for (let number = 2; number < limit; number++) {
    if (isComposite[number]) continue;
    count++;
    for (let multiple = number * number; multiple < limit; multiple += number) isComposite[multiple] = 1;
  }
  return count;
}

async function answer(request, limit) {
  const cache = await caches.open('answers');
  const cached = await cache.match(request);
  if (cached) return cached;
  const response = Response.json(countPrimes(limit));
  await cache.put(request, response.clone());
  return response;
}

// The main program was running before this worker, so it has to be claimed.
self.addEventListener('activate', (event) => event.waitUntil(self.clients.claim()));

self.addEventListener('fetch', (event) => {
  const match = route.exec(event.request.url);
  if (match) event.respondWith(answer(event.request, Number(match.pathname.groups.limit)));
});
