/**
 * Puts `item` where it belongs in a binary heap, starting from `index`. Each item keeps its own index, so that any can be
 * moved or taken out.
 * @template {{ index: number }} T
 * @param {T[]} heap @param {number} size @param {T} item @param {number} index @param {(a: T, b: T) => boolean} isBefore
 */
function placeInHeap(heap, size, item, index, isBefore) {
  for (;;) {
    let other = (index - 1) >> 1;
    if (index === 0 || !isBefore(item, heap[other])) {
      other = index * 2 + 1;
      if (other + 1 < size && isBefore(heap[other + 1], heap[other])) other++;
      if (other >= size || !isBefore(heap[other], item)) break;
    }
    heap[index] = heap[other];
    heap[index].index = index;
    index = other;
  }
  heap[index] = item;
  item.index = index;
}

module.exports = { placeInHeap };
