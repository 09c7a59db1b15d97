// What programs call often on process, path and v8.
import path from 'node:path';
import process from 'node:process';
import v8 from 'node:v8';
import { check, measure } from '../workloads/harness.mjs';

const repeat = (name, operations, action) =>
  measure(name, operations, (count) => {
    while (count--) action(count);
  });
const names = Array.from({ length: 64 }, (_, index) => `file-${index}.js`);
const records = names.map((name, id) => ({ id, name, bytes: new Uint8Array(16) }));
process.env.SETTING = 'on';

await repeat('env', 200_000, () => check(process.env.SETTING, 'on'));
await repeat('hrtime', 300_000, () => check(process.hrtime().length, 2));
await repeat('hrtime-bigint', 300_000, () => check(process.hrtime.bigint() > 0n, true));
await repeat('memoryUsage', 5000, () => check(process.memoryUsage().rss > 0, true));
await repeat('path-join', 200_000, (i) => check(path.join('/srv/project', 'source', names[i & 63])[0], '/'));
await repeat('path-resolve', 100_000, (i) => check(path.resolve('source/../lib', names[i & 63])[0], '/'));
await repeat('path-parse', 200_000, (i) => check(path.parse(`/srv/project/${names[i & 63]}`).ext, '.js'));
await repeat('serialize-small', 20_000, (i) => check(v8.deserialize(v8.serialize({ i })).i, i));
await repeat('serialize-large', 500, () => check(v8.deserialize(v8.serialize(records)).length, 64));
