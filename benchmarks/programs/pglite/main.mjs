import { PGlite } from '@electric-sql/pglite';
const db = await PGlite.create();
await db.exec(
  `CREATE TABLE t AS SELECT i AS id, i % 4 AS k, jsonb_build_object('v', (i::bigint * 7919) % 1009) AS doc FROM generate_series(1, 50000) i; CREATE INDEX ON t (id)`,
);
console.log(
  JSON.stringify(
    (
      await db.query(
        `SELECT k, count(*)::int n, sum((doc->>'v')::int)::int s FROM t WHERE id > $1 GROUP BY k ORDER BY k`,
        [10],
      )
    ).rows,
  ),
);
await db.close();
