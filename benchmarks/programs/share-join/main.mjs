// Orders are priced against a product table. With share the table is sent by reference; without, each worker is sent one copy.
import { open, share } from '../pool.mjs';
const size = 200000,
  plain = {};
for (let i = 0; i < size; i++)
  plain[`sku-${i}`] = { name: `Product ${i}`, price: (i * 31) % 1000, category: `c${i % 5}`, tax: { rate: i % 3 } };
const table = share(plain);
const pool = await open(new URL('./tasks.mjs', import.meta.url));
const total = {};
for (const sums of await Promise.all([1, 2].map((seed) => pool.run('price', { table, size, seed, orders: size * 10 }))))
  for (const [k, v] of Object.entries(sums)) total[k] = (total[k] ?? 0) + v;
await pool.close();
console.log(JSON.stringify(Object.entries(total).sort()));
