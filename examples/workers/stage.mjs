// One stage of pipeline.mjs, chosen by the worker's name. null marks the end of a stage's input.
import { readFileSync } from 'node:fs';

const LINES_PER_BATCH = 1000;
const counts = new Map();

const STAGES = {
  read: {
    *each(file) {
      const lines = readFileSync(file, 'utf8').split('\n');
      for (let i = 0; i < lines.length; i += LINES_PER_BATCH) yield lines.slice(i, i + LINES_PER_BATCH);
    },
  },
  split: {
    *each(lines) {
      yield lines.flatMap((line) => line.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? []);
    },
  },
  count: {
    each(words) {
      for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    },
    end: () =>
      [...counts]
        .sort((a, b) => b[1] - a[1])
        .slice(0, 10)
        .map(([word, count]) => ({ word, count })),
  },
};

self.onmessage = ({ data: { input, output } }) => {
  const stage = STAGES[self.name];
  input.onmessage = ({ data }) => {
    const results = data === null ? [...(stage.end?.() ?? []), null] : (stage.each(data) ?? []);
    for (const result of results) output.postMessage(result);
  };
};
