import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker, isMainThread, parentPort } from 'node:worker_threads';
import { createCanvas, loadImage } from '@napi-rs/canvas';

const context = createCanvas(20, 20).getContext('2d');
if (isMainThread) {
  const [png] = await once(new Worker(import.meta.filename), 'message');
  context.drawImage(await loadImage(Buffer.from(png)), 0, 0);
  assert.deepEqual([...context.getImageData(9, 9, 2, 1).data], [255, 0, 0, 255, 0, 0, 0, 0]);
} else {
  context.fillStyle = 'red';
  context.fillRect(0, 0, 10, 10);
  parentPort.postMessage(await context.canvas.encode('png'));
}
