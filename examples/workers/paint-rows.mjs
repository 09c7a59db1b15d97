const MAX_STEPS = 1000;

/** How soon the point escapes, as a fraction so that colours blend. Infinity inside the set. */
function escapeTime(real, imaginary) {
  for (let step = 0, x = 0, y = 0; step < MAX_STEPS; step++) {
    const nextX = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = nextX;
    if (x * x + y * y > 256) return step + 4 - Math.log2(Math.log2(x * x + y * y));
  }
  return Infinity;
}

self.onmessage = ({ data: { pixels, nextRow, width, height, stride } }) => {
  const scale = 3.2 / width;
  let painted = 0;
  for (let row; (row = Atomics.add(nextRow, 0, 1)) < height; painted++) {
    for (let column = 0; column < width; column++) {
      const time = escapeTime(column * scale - 2.25, (row - height / 2) * scale);
      if (time === Infinity) continue;
      for (let channel = 0; channel < 3; channel++) {
        const phase = 0.9 * Math.sqrt(time) + 0.6 * channel - 1.9;
        pixels[row * stride + 1 + 3 * column + channel] = 128 - 127 * Math.cos(phase);
      }
    }
  }
  postMessage(painted);
};
