import { measure, check } from '../workloads/harness.mjs';

const texts = Array.from({ length: 64 }, (_, id) => `http://127.0.0.1:8000/api/items?id=${id}`);
await measure('parse and query', 400_000, (count) => {
  for (let i = 0; i < count; i++) {
    const url = new URL(texts[i & 63]);
    check(url.pathname.length + Number(url.searchParams.get('id')), 10 + (i & 63));
  }
});

await measure('relative', 200_000, (count) => {
  for (let i = 0; i < count; i++) {
    check(new URL('../lib/worker.js', 'file:///home/user/app/src/main.js').href.length, 35);
  }
});

await measure('setters', 60_000, (count) => {
  const url = new URL('https://example.com/');
  for (let i = 0; i < count; i++) {
    url.pathname = '/a b';
    url.hash = 'top';
    url.searchParams.set('page', `${i & 7}`);
    check(url.href.length, 36);
  }
});

const query = Array.from({ length: 1000 }, (_, i) => `key${i}=caf%C3%A9+${i}`).join('&');
await measure('large query', 300, (count) => {
  for (let i = 0; i < count; i++) check(new URL(`https://example.com/?${query}`).searchParams.toString(), query);
});

const pattern = new URLPattern({ pathname: '/api/:kind' });
await measure('pattern', 30_000, (count) => {
  for (let i = 0; i < count; i++) check(pattern.exec(texts[i & 63]).pathname.groups.kind, 'items');
});

const routes = Array.from({ length: 10 }, (_, route) => new URLPattern({ pathname: `/route${route}/:id` }));
await measure('router', 20_000, (count) => {
  for (let i = 0; i < count; i++) {
    const url = `https://example.com/route${i % 10}/${i}`;
    check(
      routes.findIndex((route) => route.test(url)),
      i % 10,
    );
  }
});
