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
