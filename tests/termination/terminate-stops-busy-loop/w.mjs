import { parentPort, workerData as marks } from 'node:worker_threads';
try {
  parentPort.postMessage('spinning');
  for (let _n = 0; ; _n = (_n + 1) | 0);
} finally {
  marks[0] = 1;
}
