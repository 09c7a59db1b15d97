export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The next event of that type, on a web target. */
export const nextEvent = (target, type) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

export function nextMessage(target) {
  target.start?.();
  return nextEvent(target, 'message').then((event) => event.data);
}

/** A URL whose script calls `body`, which cannot use the variables around it. */
export const scriptOf = (body) => `data:text/javascript,${encodeURIComponent(`await (${body})()`)}`;

export const startWorker = (body, options) => new Worker(scriptOf(body), { type: 'module', ...options });

/** Provokes full garbage collections until `isDone()`, and keeps the loop turning meanwhile. */
export async function collectUntil(isDone) {
  while (!isDone()) {
    for (let i = 0; i < 8; i++) globalThis.garbage = new ArrayBuffer(32 << 20);
    await sleep(1);
  }
}

/** Returns after one full garbage collection. */
export function collect() {
  let isCollected = false;
  globalThis.registry = new FinalizationRegistry(() => {
    isCollected = true;
  });
  globalThis.registry.register({}, 0);
  // Beside a large heap, minor collections free all the garbage, and only buffers that survive bring on a full one.
  const survivors = [];
  let turns = 0;
  return collectUntil(() => {
    if (++turns > 10) survivors.push(new ArrayBuffer(32 << 20));
    return isCollected;
  });
}
