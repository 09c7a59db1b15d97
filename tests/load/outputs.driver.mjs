// --out: what a real Prometheus, an OTLP receiver and the files get, and that a receiver cannot hold up a test.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, tempFolder } from '../support/driver.mjs';
import { load, serve } from './fixtures/support.mjs';

const folder = tempFolder({ 'prometheus.yml': '' });
const address = `127.0.0.1:${await freePort()}`;
const prometheus = spawn(
  'prometheus',
  [
    '--config.file=prometheus.yml',
    '--storage.tsdb.path=data',
    '--web.enable-remote-write-receiver',
    `--web.listen-address=${address}`,
  ],
  { cwd: folder, stdio: 'ignore' },
);
prometheus.unref();
process.prependListener('exit', () => prometheus.kill('SIGKILL'));
while (!(await fetch(`http://${address}/-/ready`).catch(() => {}))?.ok) await sleep(50);

async function query(expression) {
  const answer = await fetch(`http://${address}/api/v1/query?query=${encodeURIComponent(expression)}`);
  return (await answer.json()).data.result.map(({ value }) => +value[1]);
}

const received = [];
const { url } = await serve(async (request, response) => {
  if (request.url === '/stuck') return;
  if (request.method === 'POST') received.push({ request, body: await buffer(request) });
  response.writeHead({ '/missing': 404, '/full': 503 }[request.url] ?? 200).end();
});
const script = `
  export const options = { iterations: 20, vus: 2 };
  const wait = new Trend('wait', true), level = new Gauge('level');
  export default async function () {
    await fetch('${url}/', { tags: { 'my-tag': 'a,"b"', my_tag: 'c', 1: 'd', __name__: 'e' } });
    await fetch('${url}/missing');
    wait.add(250);
    level.add(7);
    await sleep(0.05);
  }`;
const variables = (all) => Object.entries(all).map(([name, value]) => `--env=K6_${name}=${value}`);
const often = variables({ PROMETHEUS_RW_PUSH_INTERVAL: '100ms', OTEL_EXPORT_INTERVAL: '100ms' });

const [csv, json] = ['samples.csv', 'samples.json'].map((name) => join(folder, name));
const run = await load(
  script,
  ...[`prometheus-rw=http://${address}`, `opentelemetry=${url}`, `csv=${csv}`, `json=${json}`].map(
    (it) => `--out=${it}`,
  ),
  ...often,
  ...variables({ PROMETHEUS_RW_TREND_STATS: 'p(99.9),count,sum', OTEL_HEADERS: 'x-key=a=b' }),
);
assert.equal(run.status, 0, run.stderr);
assert.equal(run.metrics.http_reqs.count, 40);
assert.doesNotMatch(run.stdout, /lacks the final|not written/);

const expected = {
  'sum(k6_http_reqs_total)': [40],
  [`k6_http_reqs_total{url="${url}/missing",status="404",method="GET",scenario="default"}`]: [20],
  'k6_http_reqs_total{my_tag_=`a,"b"`,my_tag="c",tag_1="d",tag___name__="e"}': [20],
  'k6_http_req_failed_rate{status="404"}': [1],
  'sum(k6_data_received_total)': [run.metrics.data_received.count],
  k6_wait_p999: [0.25],
  k6_wait_count: [20],
  k6_wait_sum: [5],
  k6_level: [7],
  'count_over_time(k6_iterations_total[1m]) > bool 1': [1],
};
for (const [expression, values] of Object.entries(expected))
  assert.deepEqual(await query(expression), values, expression);

/** A protobuf message's fields by number, as lists of bytes or small numbers. */
function decode(bytes) {
  const fields = {};
  let at = 0;
  const varint = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * varint());
  const take = (size) => bytes.subarray(at, (at += size));
  while (at < bytes.length) {
    const key = varint();
    (fields[key >> 3] ??= []).push(key % 8 === 0 ? varint() : take(key % 8 === 1 ? 8 : varint()));
  }
  return fields;
}
const { request, body } = received.at(-1);
assert.deepEqual([request.url, request.headers['x-key']], ['/v1/metrics', 'a=b']);
const metrics = decode(decode(decode(body)[1][0])[2][0])[2].map(decode);
const pointsOf = (name, kind) => decode(metrics.find((metric) => `${metric[1]}` === name)[kind][0])[1].map(decode);
const sumOf = (name, kind = 7) => pointsOf(name, kind).reduce((sum, point) => sum + point[4][0].readDoubleLE(), 0);
assert.deepEqual([sumOf('http_reqs'), sumOf('http_req_failed.occurred'), sumOf('level', 5)], [40, 20, 7]);
const [wait] = pointsOf('wait', 9);
assert.deepEqual([wait[5][0].readDoubleLE(), wait[6][0].readBigUInt64LE(7 * 8)], [5000, 20n]);

const rows = readFileSync(csv, 'utf8').trimEnd().split('\n');
assert.match(rows[0], /^metric_name,timestamp,metric_value,check,error,error_code,.*,url,extra_tags,metadata$/);
assert.equal(rows.filter((row) => /^http_reqs,\d{10},1/.test(row)).length, 40);
assert.ok(rows.some((row) => row.endsWith(`,${url}/,"1=d&__name__=e&my-tag=a,""b""&my_tag=c",`)));
const lines = readFileSync(json, 'utf8')
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line));
const [declaration, ...points] = lines.filter(({ metric }) => metric === 'http_req_duration');
assert.deepEqual(declaration.data, { name: 'http_req_duration', type: 'trend', contains: 'time' });
assert.equal(points.length, 40);
assert.equal(Math.max(...points.map(({ data }) => data.value)), run.metrics.http_req_duration.max);
assert.ok(points.every(({ data }) => Math.abs(Date.parse(data.time) - Date.now()) < 60_000));

const pipe = join(folder, 'unread');
execFileSync('mkfifo', [pipe]);
const dead = `http://user:secret@127.0.0.1:${await freePort()}`;
const outs = [`prometheus-rw=${url}/stuck`, `prometheus-rw=${dead}`, `opentelemetry=${url}/full`, `csv=${pipe}`];
const lossy = await load(script, ...outs.map((it) => `--out=${it}`), ...often);
assert.deepEqual([lossy.status, lossy.metrics.http_reqs.count, lossy.metrics.http_req_failed.passes], [0, 40, 20]);
for (const loss of [/stuck: it was too slow. It lacks/, /write: ECONNREFUSED/, /full: status 503/])
  assert.match(lossy.stdout, new RegExp(`(\\d+) of \\1 updates were not delivered to .*${loss.source}`));
assert.match(lossy.stdout, /(\d+) of \1 samples were not written to .*unread/);
assert.doesNotMatch(lossy.stdout + JSON.stringify(lossy.result), /secret/);

const refusals = [
  [/takes prometheus-rw/, '--out=influxdb'],
  [/timeFormat must be one of/, '--out=csv=timeFormat=soon'],
  [/cannot write/, '--out=json=/no/such/folder/x'],
  [/begin with http/, `--out=prometheus-rw=${address}`],
  [/PUSH_INTERVL is not supported/, `--out=prometheus-rw=${url}`, ...variables({ PROMETHEUS_RW_PUSH_INTERVL: '1s' })],
];
for (const [pattern, ...flags] of refusals) {
  const { status, stderr } = await load(script, ...flags);
  assert.ok(status === 104 && pattern.test(stderr), stderr);
}
