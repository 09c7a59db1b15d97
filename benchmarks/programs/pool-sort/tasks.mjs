export function sort(part) {
  part.sort();
}
export function merge({ a, b, out }) {
  let i = 0,
    j = 0,
    k = 0;
  while (i < a.length && j < b.length) out[k++] = a[i] <= b[j] ? a[i++] : b[j++];
  out.set(i < a.length ? a.subarray(i) : b.subarray(j), k);
}
