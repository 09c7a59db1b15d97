// Prices orders on every core, against one copy of a table of products.
//   heddle examples/join.mjs
import { Pool, share } from 'heddle';

export const total = (products, orders) =>
  orders.reduce((sum, { sku, count }) => sum + products.get(sku).price * count, 0);

if (typeof WorkerGlobalScope === 'undefined') {
  const list = (length, make) => Array.from({ length }, (_, i) => make(i));
  const products = share(new Map(list(100_000, (i) => [`sku-${i}`, { name: `Product ${i}`, price: i % 1000 }])));
  const days = list(7, (day) => list(20_000, (i) => ({ sku: `sku-${(i * 31 + day) % 100_000}`, count: 1 + (i % 3) })));

  await using pool = new Pool(import.meta.url);
  console.log(await Promise.all(days.map((orders) => pool.run('total', [products, orders]))));
}
