// Splits a count of primes into jobs, and adds up their results: heddle submit.mjs [LIMIT] [JOBS]
import { Queue, QueueEvents } from 'bullmq';
import { QUEUE, connect } from './connection.mjs';

const [limit = 50_000_000, jobCount = 200] = process.argv.slice(2).map(Number);
const connection = connect();
const queue = new Queue(QUEUE, { connection, defaultJobOptions: { attempts: 3, removeOnComplete: { age: 3600 } } });
const events = new QueueEvents(QUEUE, { connection });
await events.waitUntilReady();
// Each job that is waited for adds a listener.
queue.setMaxListeners(0);
events.setMaxListeners(0);

const boundary = (index) => Math.floor((limit * index) / jobCount);
const jobs = await queue.addBulk(
  Array.from({ length: jobCount }, (_, index) => ({
    name: 'countPrimes',
    data: { from: boundary(index), to: boundary(index + 1) },
  })),
);
const counts = await Promise.all(jobs.map((job) => job.waitUntilFinished(events)));
console.log(`${counts.reduce((sum, count) => sum + count, 0)} primes below ${limit}, from ${jobs.length} jobs`);

await Promise.all([events.close(), queue.close()]);
await connection.quit();
