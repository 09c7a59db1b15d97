// One map that one or two workers read and write. heddle uses a SharedMap, and the peers what RIVAL names:
//   messages   a Map that another thread owns, asked one thing at a time, as a SharedMap is (the default)
//   pipelined  the same, with 64 questions under way from each worker
//   lmdb       that package, with no syncing and its writes in batches. Run `npm ci` in benchmarks/packages.
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { check, define, measure, ready } from '../workloads/harness.mjs';

const heddle = process.versions.heddle && (await import('heddle'));
const kind = heddle ? 'shared' : (process.env.RIVAL ?? 'messages');

const record = (id) => ({ id, name: `user ${id}`, score: id / 8, roles: ['reader', 'writer'], active: true });
/** Each value tells which key it is for. */
const VALUES = {
  number: { keys: 10_000, operations: 30_000, make: (id) => id, idOf: (id) => id },
  record: { keys: 10_000, operations: 30_000, make: record, idOf: ({ id }) => id },
  '1,000 records': {
    keys: 50,
    operations: 300,
    make: (id) => Array.from({ length: 1000 }, (_, i) => record(id + i)),
    idOf: (rows) => rows[0].id,
  },
  '100 KB of text': {
    keys: 100,
    operations: 3000,
    make: (id) => Buffer.alloc(100_000, id + 1).toString('latin1'),
    idOf: (text) => text.charCodeAt(99_999) - 1,
  },
  '100 KB of bytes': {
    keys: 100,
    operations: 3000,
    make: (id) => new Uint8Array(100_000).fill(id),
    idOf: (bytes) => bytes[99_999],
  },
};
/** The maps that need no message do more, to be timed for about as long. */
const REPEATS = { shared: 20, lmdb: 3, pipelined: 2, messages: 1 }[kind];

/** Its `get`, `set` and `add` may answer with promises. */
function openMap(port, path) {
  if (kind === 'shared') return new heddle.SharedMap({ name: 'benchmark' });
  if (kind === 'lmdb') {
    const { open } = createRequire(new URL('../packages/', import.meta.url))('lmdb');
    const db = open({ path, noSync: true, sharedStructuresKey: Symbol.for('structures') });
    return {
      get: (key) => db.get(key),
      set: (key, value) => db.put(key, value),
      add: (key, amount) => db.transaction(() => void db.put(key, (db.get(key) ?? 0) + amount)),
      renew: () => db.resetReadTxn(),
    };
  }
  const waiting = [];
  const ask = (method) => (key, value) =>
    new Promise((resolve) => {
      waiting.push(resolve);
      port.post({ method, key, value });
    });
  return { get: ask('get'), set: ask('set'), add: ask('add'), answer: (value) => waiting.shift()(value) };
}

async function work(map, { method, name, count }, samples) {
  const { idOf } = VALUES[name];
  const { keys, values } = samples;
  const call = (id) =>
    method === 'get' ? map.get(keys[id]) : map[method](keys[id], method === 'add' ? 1 : values[id]);
  const verify = (id, value) => method === 'get' && check(idOf(value), id);
  const idAt = (i) => (i * 7) % keys.length;
  map.renew?.();
  if (kind === 'shared' || (kind === 'lmdb' && method === 'get')) {
    for (let i = 0; i < count; i++) verify(idAt(i), call(idAt(i)));
  } else if (kind === 'lmdb') {
    let written;
    for (let i = 0; i < count; i++) written = call(idAt(i));
    await written;
  } else {
    let i = 0;
    async function ask() {
      while (i < count) {
        const id = idAt(i++);
        verify(id, await call(id));
      }
    }
    await Promise.all(Array.from({ length: kind === 'pipelined' ? 64 : 1 }, ask));
  }
}

function worker(port) {
  let map;
  const samples = {};
  port.listen(async (message) => {
    if (message.job === undefined) return map.answer(message.value);
    const { job } = message;
    const { keys, make } = VALUES[job.name];
    map ??= openMap(port, job.path);
    samples[job.name] ??= {
      keys: Array.from({ length: keys }, (_, id) => `${job.name}:${id}`),
      values: Array.from({ length: keys }, (_, id) => make(id)),
    };
    await work(map, job, samples[job.name]);
    port.post({});
  });
  port.post('ready');
}

async function main(start) {
  const path = mkdtempSync(`${tmpdir()}/heddle-shared-map-`);
  const owned = new Map();
  const METHODS = {
    get: (key) => owned.get(key),
    set: (key, value) => void owned.set(key, value),
    add: (key, amount) => owned.set(key, (owned.get(key) ?? 0) + amount).get(key),
  };
  const workers = await ready(start, 2);
  const runOn = (port, job) =>
    new Promise((done) => {
      port.listen(({ method, key, value }) => (method ? port.post({ value: METHODS[method](key, value) }) : done()));
      port.post({ job: { ...job, path } });
    });
  for (const [name, { keys, operations }] of Object.entries(VALUES)) {
    for (const port of workers) await runOn(port, { method: 'set', name, count: keys });
    for (const method of name === 'number' ? ['get', 'set', 'add'] : ['get', 'set']) {
      for (const threads of [1, 2]) {
        await measure(`${method} ${name}${threads > 1 ? ', two threads' : ''}`, operations * REPEATS, (count) =>
          Promise.all(workers.slice(0, threads).map((port) => runOn(port, { method, name, count: count / threads }))),
        );
      }
    }
  }
  rmSync(path, { recursive: true });
}

await define(import.meta.url, { main, worker });
