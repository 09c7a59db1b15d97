/** A seeded generator (mulberry32), so that a failure can be repeated: set SEED to try another. */
export function seeded(seed) {
  let state = Number(process.env.SEED ?? 0) + seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  return { next, below, pick: (choices) => choices[below(choices.length)], chance: (odds) => next() < odds };
}
