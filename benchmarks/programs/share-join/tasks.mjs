export function price({ table, size, seed, orders }) {
  const sums = {};
  for (let i = 0; i < orders; i++) {
    const product = table[`sku-${(seed = (seed * 48271) % 2147483647) % size}`],
      category = product.category;
    sums[category] = (sums[category] ?? 0) + product.price * (1 + product.tax.rate);
  }
  return sums;
}
