import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { run, start, tempFolder } from '../support/driver.mjs';

const NAME = 'a "b"\\\n</script>실';
const cwd = tempFolder({
  'main.mjs': `
    import { readFile } from 'node:fs/promises';
    import { Pool } from 'heddle';
    await new Promise((resolve) => setTimeout(function first() { setImmediate(function second() { resolve(); }); }));
    await readFile('main.mjs');
    const worker = new Worker('./worker.mjs', { type: 'module', name: ${JSON.stringify(NAME)} });
    const { port1, port2 } = new MessageChannel();
    const channel = new BroadcastChannel('news');
    for (let i = 0; i < 300; i++) port1.postMessage(i === 7 ? Array.from({ length: 9000 }, (_, n) => ({ n })) : i);
    worker.postMessage(port2, [port2]);
    await new Promise((resolve) => { channel.onmessage = resolve; });
    await using pool = new Pool('./tasks.mjs', { size: 1 });
    await pool.run('twice', [1]);
    await Array.fromAsync(pool.map(function mapped() {}, [1]));
    await pool.broadcast(function everywhere() {});
    await pool.forRange(function ranged() {}, 0, 9);
    await pool.reduce(function folded() {}, [1], { initial: 0, merge() {} });
    await Array.fromAsync(pool.stream(function* streamed() {}));`,
  'worker.mjs': `
    let count = 0;
    onmessage = ({ data: port }) => { port.onmessage = () => ++count === 300 && new BroadcastChannel('news').postMessage(0); };`,
  'tasks.mjs': 'export const twice = (n) => n * 2;',
});
const file = join(cwd, 'trace.json');

function readTrace() {
  const events = JSON.parse(readFileSync(file, 'utf8'));
  const tracks = new Map(events.filter(({ name }) => name === 'thread_name').map(({ tid, args }) => [tid, args.name]));
  const nanoseconds = (time) => Math.round(time * 1000);
  const slices = events
    .filter(({ ph }) => ph === 'X')
    .map((slice) => ({
      ...slice,
      track: tracks.get(slice.tid),
      start: nanoseconds(slice.ts),
      end: nanoseconds(slice.ts + slice.dur),
    }))
    .sort((a, b) => a.tid - b.tid || a.start - b.start || b.end - a.end);
  const open = [];
  for (const slice of slices) {
    while (open.length > 0 && (open.at(-1).tid !== slice.tid || open.at(-1).end <= slice.start)) open.pop();
    assert.ok(slice.end <= (open.at(-1)?.end ?? Infinity), `${slice.name} overlaps ${open.at(-1)?.name}`);
    slice.path = [...open, slice].map(({ name }) => name).join(' > ');
    open.push(slice);
  }
  return slices;
}

{
  const { status, stderr } = await run(['--trace', file, 'main.mjs'], { cwd });
  assert.deepEqual([status, stderr], [0, '']);
  const slices = readTrace();
  const paths = slices.filter(({ track }) => track === 'main 0: main.mjs').map(({ path }) => path);
  for (const path of ['start > script', 'timers > timer first', 'check > immediate second'])
    assert.ok(paths.includes(path), path);

  const departures = new Map(slices.filter((slice) => slice.flow_out).map((slice) => [slice.bind_id, slice]));
  const arrows = slices.filter((slice) => slice.flow_in).map((to) => ({ from: departures.get(to.bind_id), to }));
  assert.equal(new Set(arrows.map(({ from }) => from)).size, arrows.length);
  assert.ok(arrows.every(({ from, to }) => from.start <= to.start));
  const between = (from, to) =>
    arrows.filter((arrow) => arrow.from.track.startsWith(from) && arrow.to.track.startsWith(to));
  const toWorker = between('main', `dedicated 1: ${NAME}`).filter(({ to }) => to.path === 'poll > message');
  assert.equal(toWorker.length, 301);
  const order = toWorker.slice(1).map(({ from }) => from.start);
  assert.deepEqual(
    order,
    order.toSorted((a, b) => a - b),
  );
  assert.equal(between('dedicated', 'main').length, 1, 'the broadcast');
  assert.match(between('main', 'I/O')[0].to.name, /read/);
  assert.deepEqual(
    between('main', 'pool')
      .flatMap(({ to }) => to.name.match(/(?<=^pool task ).*/) ?? [])
      .sort(),
    ['everywhere', 'folded', 'mapped', 'merge', 'ranged', 'streamed', 'twice'],
  );
}

// However the process ends, the file is whole, and has the tasks that were still running.
const spinner = 'new Worker("data:text/javascript,setTimeout(function spin() { postMessage(0); for (;;); })")';
for (const [ending, status, signal] of [
  ['process.exit(4)', 4, null],
  ['throw new Error("torn")', 1, null],
  ['process.kill(process.pid, "SIGTERM"); for (;;);', null, 'SIGTERM'],
  ['process.abort()', null, 'SIGABRT'],
  ['console.log("now"); for (;;);', null, 'SIGINT'],
  [
    'process.once("SIGINT", () => process.kill(process.pid, "SIGINT")); setInterval(() => {}, 99); console.log("now")',
    null,
    'SIGINT',
  ],
]) {
  const heddle = start(
    ['eval', '--trace', file, `${spinner}.onmessage = () => setImmediate(function last() { ${ending} })`],
    { cwd },
  );
  const outcome = await (signal === 'SIGINT' ? heddle.waitFor(/now/).then(() => heddle.stop(signal)) : heddle.ended);
  assert.deepEqual([outcome.status, outcome.signal], [status, signal], ending);
  const names = readTrace().map(({ name }) => name);
  assert.ok(names.includes('timer spin') && names.includes('immediate last'), ending);
}

{
  const flood = 'let left = 30000; (function again() { if (left--) setImmediate(again); else console.log("done"); })()';
  const { status, stdout, stderr } = await run(['eval', '--trace', file, '--trace-limit', '1', flood]);
  assert.deepEqual([status, stdout], [0, 'done\n']);
  assert.match(stderr, /stopped early.*--trace-limit/);
  assert.ok(statSync(file).size <= 2 ** 20 && readTrace().length > 5000);
}

assert.match(
  (await run(['eval', '--trace', join(cwd, 'absent/trace.json'), '1'])).stderr,
  /cannot write a trace to .*absent/,
);
assert.equal((await run(['--trace', 'tasks.mjs', 'main.mjs'], { cwd })).status, 2);
assert.match(readFileSync(join(cwd, 'tasks.mjs'), 'utf8'), /twice/);
