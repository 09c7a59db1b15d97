// A service worker answers the fetches of this program, and computes each answer only once.
//   heddle examples/service-worker/main.mjs

await navigator.serviceWorker.register('./service-worker.mjs');
await navigator.serviceWorker.ready;

async function ask(who) {
  const start = performance.now();
  const primes = await (await fetch('https://primes.example/below/5000000')).json();
  return `${who}: ${primes} primes in ${(performance.now() - start).toFixed(1)} ms`;
}

console.log(await ask('computed'));
console.log(await ask('cached'));
