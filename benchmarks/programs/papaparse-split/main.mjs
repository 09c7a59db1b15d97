// A generated CSV file is cut at line ends, and each worker streams its part.
import fs from 'node:fs';
import os from 'node:os';
import { once } from 'node:events';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';
import Papa from 'papaparse';
if (isMainThread) {
  const dir = fs.mkdtempSync(`${os.tmpdir()}/csv-`),
    file = `${dir}/a.csv`,
    blocks = 100;
  process.on('exit', () => fs.rmSync(dir, { recursive: true }));
  let block = '';
  for (let i = 0; block.length < 1e6; i++)
    block += `${i},region ${i % 6},"Müller, customer ${i % 1000}",${(i * 7919) % 10007},2026-0${1 + (i % 9)}-11\n`;
  for (let i = 0; i < blocks; i++) fs.appendFileSync(file, block);
  const half = Buffer.byteLength(block) * (blocks / 2),
    total = {};
  for (const [sums] of await Promise.all(
    [0, 1].map((p) =>
      once(
        new Worker(new URL(import.meta.url), { workerData: { file, start: p * half, end: (p + 1) * half - 1 } }),
        'message',
      ),
    ),
  ))
    for (const [k, v] of sums) total[k] = (total[k] ?? 0) + v;
  console.log(JSON.stringify(Object.entries(total).sort()));
} else {
  const { file, start, end } = workerData,
    sums = new Map();
  const add = (row) => sums.set(row[1], (sums.get(row[1]) ?? 0) + Number(row[3]));
  await new Promise((complete) =>
    Papa.parse(fs.createReadStream(file, { start, end, encoding: 'utf8' }), {
      delimiter: ',',
      skipEmptyLines: true,
      step: ({ data }) => add(data),
      complete,
    }),
  );
  parentPort.postMessage(sums);
}
