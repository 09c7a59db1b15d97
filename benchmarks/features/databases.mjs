// Queries through ioredis and pg, on real servers that this starts. The packages come from tests/services: run `npm ci` there.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { check, measure } from '../workloads/harness.mjs';

// The tests' support code insists on knowing the runtime under test.
process.env.HEDDLE ??= process.execPath;
const { startPostgres, startRedis } = await import('../../tests/services/fixtures/servers.mjs');
const require = createRequire(new URL('../../tests/services/', import.meta.url));

/** Measures `query`, with `callers` of them under way at a time. */
function measureQueries(name, operations, callers, query) {
  async function caller(count) {
    for (let i = 0; i < count; i++) await query(i);
  }
  return measure(name, operations, (count) =>
    Promise.all(Array.from({ length: callers }, () => caller(count / callers))),
  );
}

const large = 'x'.repeat(1 << 20);

{
  const server = await startRedis();
  const redis = new (require('ioredis'))(server.url);
  await redis.set('small', 'value');
  const getSmall = async () => check(await redis.get('small'), 'value');
  await measureQueries('Redis, small', 20_000, 1, getSmall);
  await measureQueries('Redis, small, 50 at a time', 100_000, 50, getSmall);
  await measureQueries('Redis, set and get 1 MB', 200, 1, async () => {
    await redis.set('large', large);
    check((await redis.get('large')).length, large.length);
  });
  await redis.quit();
  await server.stop();
}

{
  const server = await startPostgres();
  const { PGHOST: host, PGPORT: port, PGUSER: user, PGPASSWORD: password, PGDATABASE: database } = server.env;
  const ssl = { ca: readFileSync(server.env.CERTIFICATE, 'utf8'), servername: 'localhost' };
  const pool = new (require('pg').Pool)({ host, port, user, password, database, ssl, max: 4 });
  const selectOne = async (i) => check((await pool.query('select $1::int as n', [i])).rows[0].n, i);
  await measureQueries('Postgres, one row', 10_000, 1, selectOne);
  await measureQueries('Postgres, one row, 4 connections', 10_000, 4, selectOne);
  await measureQueries('Postgres, 10,000 rows', 100, 1, async () => {
    const { rows } = await pool.query("select n, 'row ' || n as label from generate_series(1, 10000) as n");
    check(rows.length, 10_000);
  });
  await measureQueries('Postgres, 1 MB there and back', 100, 1, async () => {
    check((await pool.query('select $1::text as text', [large])).rows[0].text.length, large.length);
  });
  await pool.end();
  await server.stop();
}
