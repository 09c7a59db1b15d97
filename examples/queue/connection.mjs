import { Redis } from 'ioredis';

export const QUEUE = 'primes';

/** BullMQ needs commands to wait for as long as Redis is away. */
export const connect = () =>
  new Redis(process.env.REDIS_URL ?? 'redis://127.0.0.1:6379', { maxRetriesPerRequest: null });
