import { fileURLToPath } from 'node:url';
import { Jimp, loadFont } from 'jimp';
import { SANS_32_BLACK } from 'jimp/fonts';
import { createScheduler, createWorker } from 'tesseract.js';
const langPath = fileURLToPath(new URL('4.0.0_best_int', import.meta.resolve('@tesseract.js-data/eng/package.json')));
const font = await loadFont(SANS_32_BLACK);
const scheduler = createScheduler();
for (const worker of await Promise.all([0, 1].map(() => createWorker('eng', 1, { langPath, cacheMethod: 'none' }))))
  scheduler.addWorker(worker);
const texts = await Promise.all(
  Array.from({ length: 10 }, async (_, n) => {
    const image = new Jimp({ width: 700, height: 200, color: 0xffffffff });
    for (let l = 0; l < 3; l++)
      image.print({ font, x: 20, y: 20 + l * 55, text: `Invoice ${100 + n} is due in ${l + 2} days from now` });
    return (await scheduler.addJob('recognize', await image.getBuffer('image/png'))).data.text;
  }),
);
console.log(texts.join(''));
await scheduler.terminate();
