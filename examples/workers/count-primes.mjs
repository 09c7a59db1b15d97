function isPrime(n) {
  if (n % 2 === 0) return n === 2;
  for (let divisor = 3; divisor * divisor <= n; divisor += 2) {
    if (n % divisor === 0) return false;
  }
  return n > 1;
}

self.onmessage = ({ data: { from, to } }) => {
  let count = 0;
  for (let n = from; n < to; n++) if (isPrime(n)) count++;
  postMessage(count);
};
