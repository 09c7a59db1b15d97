// What the pool's workers run. A job may run twice if its process dies, so a task must be safe to repeat.

export function countPrimes({ from, to }) {
  let count = 0;
  for (let candidate = Math.max(from, 2); candidate < to; candidate++) {
    let divisor = 2;
    while (divisor * divisor <= candidate && candidate % divisor !== 0) divisor++;
    if (divisor * divisor > candidate) count++;
  }
  return count;
}
