/** Makes the input: rows of RGBA pixels. */
export function paint(top, bottom, { to: target, width }) {
  const to = new Uint8ClampedArray(target);
  for (let y = top; y < bottom; y++) {
    for (let x = 0, i = y * width * 4; x < width; x++, i += 4) {
      to[i] = x ^ y;
      to[i + 1] = (x * y) >> 6;
      to[i + 2] = (x + y) & 128;
      to[i + 3] = 255;
    }
  }
}

/** Applies a kernel of 3 by 3 to each channel, and leaves the border as it is. */
export function convolve(top, bottom, { from: source, to: target, width, height, kernel }) {
  const from = new Uint8ClampedArray(source);
  const to = new Uint8ClampedArray(target);
  const stride = width * 4;
  const [a, b, c, d, e, f, g, h, k] = kernel;
  for (let y = Math.max(top, 1); y < Math.min(bottom, height - 1); y++) {
    for (let i = y * stride + 4, end = (y + 1) * stride - 4; i < end; i++) {
      const above = a * from[i - stride - 4] + b * from[i - stride] + c * from[i - stride + 4];
      const below = g * from[i + stride - 4] + h * from[i + stride] + k * from[i + stride + 4];
      to[i] = (above + d * from[i - 4] + e * from[i] + f * from[i + 4] + below) >> 4;
    }
  }
}

// Piscina passes one argument.
export const paintPart = ({ start, end, image }) => paint(start, end, image);
export const convolvePart = ({ start, end, image }) => convolve(start, end, image);
