// Makes thumbnails of photographs in two formats, with a native addon.
import sharp from 'sharp';
const raw = { width: 1600, height: 1200, channels: 3 };
async function thumbnails(seed) {
  const pixels = Buffer.alloc(raw.width * raw.height * raw.channels);
  for (let i = 0; i < pixels.length; i++) pixels[i] = ((i % 4800) >> 4) + ((i >> 15) ^ seed) * (i % 3);
  const photograph = await sharp(pixels, { raw }).jpeg().toBuffer();
  const made = await Promise.all(
    ['webp', 'png'].map((format) =>
      sharp(photograph)
        .resize(200 + seed)
        .toFormat(format)
        .toBuffer(),
    ),
  );
  const facts = await Promise.all(made.map((image) => sharp(image).metadata()));
  return facts.map(({ format, width, height }) => `${format} ${width}x${height}`).join(', ');
}
for (let first = 0; first < 16; first += 4)
  console.log((await Promise.all([0, 1, 2, 3].map((n) => thumbnails(first + n)))).join('; '));
