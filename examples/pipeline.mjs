// Finds a text's commonest words with a pipeline of workers: read, then split, then count.
// The stages are joined by ports, so the text never passes through the main thread.
//   heddle run examples/pipeline.mjs [FILE]
import { fileURLToPath } from 'node:url';

const file = process.argv[2] ?? fileURLToPath(import.meta.url);

const { port1: head, port2: firstInput } = new MessageChannel();
let tail = firstInput;
for (const name of ['read', 'split', 'count']) {
  const { port1: output, port2: nextInput } = new MessageChannel();
  const worker = new Worker(new URL('workers/stage.mjs', import.meta.url), { type: 'module', name });
  worker.postMessage({ input: tail, output }, [tail, output]);
  tail = nextInput;
}

tail.onmessage = ({ data }) => {
  if (data !== null) console.log(`${String(data.count).padStart(8)} ${data.word}`);
};
head.postMessage(file);
head.postMessage(null);
// Nothing needs closing: the program ends when no message is left.
