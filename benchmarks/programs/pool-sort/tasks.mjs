const view = ({ buffer, start, length }) => new Float64Array(buffer, start * 8, length);

export function sort(part) {
  view(part).sort();
}
export function merge(spans) {
  const [a, b, out] = spans.map(view);
  let i = 0,
    j = 0,
    k = 0;
  while (i < a.length && j < b.length) out[k++] = a[i] <= b[j] ? a[i++] : b[j++];
  out.set(i < a.length ? a.subarray(i) : b.subarray(j), k);
}
