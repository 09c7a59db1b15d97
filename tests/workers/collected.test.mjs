// A worker that can do nothing more, and that nobody can reach, is ended. Any other lives on.
import assert from 'node:assert/strict';
import { stats } from 'heddle';
import { collect, collectUntil, nextMessage, startWorker } from '../support/workers.mjs';

const namesAlive = () =>
  stats()
    .agents.slice(1)
    .map(({ name }) => name)
    .sort();
const start = (name, body) => nextMessage(startWorker(body, { name }));

const kept = startWorker(
  () => {
    onmessage = ({ data }) => postMessage(data);
  },
  { name: 'reachable' },
);
await Promise.all([
  start('forgotten', () => {
    onmessage = () => {};
    postMessage('ready');
  }),
  start('holds a lock', () => void navigator.locks.request('leader', () => new Promise(() => postMessage('ready')))),
  start('has a channel', () => {
    new BroadcastChannel('news').onmessage = () => {};
    postMessage('ready');
  }),
  start('has a timer', () => {
    setTimeout(() => {}, 1e9).unref();
    postMessage('ready');
  }),
]);
await collectUntil(() => !namesAlive().includes('forgotten'));
await collect();
await collect();
assert.deepEqual(namesAlive(), ['has a channel', 'has a timer', 'holds a lock', 'reachable']);

// It slept through those collections, and still answers.
kept.postMessage('hello');
assert.equal((await Promise.all([nextMessage(kept), collect()]))[0], 'hello');
