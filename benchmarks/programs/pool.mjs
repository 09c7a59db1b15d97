// heddle's Pool and share where they exist; Piscina and plain copies elsewhere.
const heddle = process.versions.heddle && !process.env.PISCINA ? await import('heddle') : null;
export const share = heddle && !process.env.NO_SHARE ? heddle.share : (value) => value;
export const canShare = Boolean(heddle) && !process.env.NO_SHARE;
export async function open(url, size = 2) {
  if (heddle) {
    const pool = new heddle.Pool(url, { size });
    return {
      run: (name, arg) => pool.run(name, [arg]),
      map: (name, items) => pool.map(name, items),
      close: () => pool.close(),
    };
  }
  const { Piscina } = await import('piscina');
  const pool = new Piscina({ filename: url.href, minThreads: size, maxThreads: size });
  const run = (name, arg) => pool.run(arg, { name });
  return {
    run,
    async *map(name, items) {
      for (const p of [...items].map((item) => run(name, item))) yield await p;
    },
    close: () => pool.destroy(),
  };
}

// For the programs that use `forRange` and `reduce` on heddle, and split their work by hand for Piscina.
const WORKERS = Number(process.env.WORKERS ?? 2);
/** A few parts for each worker even out their loads, and keep the partial results few. */
const PARTS = WORKERS * 4;

/** Gives `{ pool }` or `{ piscina }`. */
export async function openOwnPool(url) {
  if (heddle) return { pool: new heddle.Pool(url, { size: WORKERS }) };
  const { Piscina } = await import('piscina');
  return { piscina: new Piscina({ filename: url.href, minThreads: WORKERS, maxThreads: WORKERS }) };
}

export function split(length) {
  const bound = (part) => Math.floor((length * part) / PARTS);
  return Array.from({ length: PARTS }, (_, part) => ({ start: bound(part), end: bound(part + 1) }));
}
