import { workerData as kind } from 'node:worker_threads';

const make = {
  objects: (i) => ({ i, values: new Array(120).fill(i + 0.5) }),
  strings: (i) => new Array(100).fill(String(1e9 + i)).join(''),
  closures: (i) => {
    const held = new Array(128).fill(i + 0.5);
    return () => held;
  },
}[kind];

// About 1 KB an item. Growth stops near 300 MB, so an ignored limit shows as a normal exit.
globalThis.kept = [];
for (let i = 0; i < 300_000; i++) {
  globalThis.kept.push(make(i));
  if (i % 2000 === 0) await new Promise((resolve) => setTimeout(resolve, 0));
}
