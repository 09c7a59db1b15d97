// Takes jobs from the queue and runs them on every core. Start one on each machine: heddle work.mjs
//
// The tasks run on the pool, so this thread is always free to renew the locks of its jobs. If the process dies, the
// locks lapse and the other processes take those jobs.
import { Worker } from 'bullmq';
import { Pool } from 'heddle';
import { QUEUE, connect } from './connection.mjs';

const lockDuration = Number(process.env.LOCK_MS ?? 10_000);
const pool = new Pool(new URL('./tasks.mjs', import.meta.url));
const connection = connect();

const worker = new Worker(QUEUE, (job) => pool.run(job.name, [job.data]), {
  connection,
  concurrency: navigator.hardwareConcurrency,
  lockDuration,
  stalledInterval: lockDuration,
  // By default a job fails when its second process dies.
  maxStalledCount: 10,
});
worker.on('active', (job) => console.log(`Started job ${job.id}`));
worker.on('completed', (job) => console.log(`Finished job ${job.id}`));
worker.on('failed', (job, error) => console.error(`Job ${job?.id} failed:`, error));
worker.on('error', (error) => console.error(error.message));

process.once('SIGTERM', async () => {
  await worker.close();
  await Promise.all([pool.close(), connection.quit()]);
});

await worker.waitUntilReady();
console.log('Waiting for jobs');
