// Every query goes to a name server in this process.
import assert from 'node:assert/strict';
import dgram from 'node:dgram';
import dns from 'node:dns';
import { once } from 'node:events';
import net from 'node:net';
import { HOST, listen } from './fixtures/connections.mjs';

const u16 = (...numbers) => numbers.flatMap((number) => [number >> 8, number & 255]);
const u32 = (...numbers) => numbers.flatMap((number) => u16(number >>> 16, number & 0xffff));
const texts = (...pieces) => pieces.flatMap((piece) => [piece.length, ...Buffer.from(piece)]);
const name = (text) => [...texts(...text.split('.')), 0];

const RECORDS = {
  1: [10, 0, 0, 1],
  2: name('ns.test'),
  6: [...name('ns.test'), ...name('admin.test'), ...u32(4e9, 2, 3, 4, 5)],
  12: name('host.test'),
  15: [...u16(10), ...name('mail.test')],
  16: texts('one', 'two'),
  28: u32(0, 0, 0, 0x42),
  33: [...u16(1, 2, 27017), ...name('db.test')],
  35: [...u16(1, 2), ...texts('s', 'SIP+D2U', ''), ...name('_sip.test')],
  52: [3, 1, 1, 0xab, 0xcd],
  257: [128, ...texts('issue'), ...Buffer.from('ca.test')],
};

/** The first label of the question says how to behave. */
function answersTo(query, isTcp) {
  const end = query.indexOf(0, 12) + 5;
  const [label, type] = [String(query.subarray(13, 13 + query[12])), query.readUInt16BE(end - 4)];
  const record = (kind, data = RECORDS[kind]) => [0xc0, 12, ...u16(kind, 1), ...u32(60), ...u16(data.length), ...data];
  const message = (flags, records, id = query.readUInt16BE(0)) =>
    Buffer.from([...u16(id, 0x8180 | flags, 1, records.length, 0, 0), ...query.subarray(12, end), ...records.flat()]);
  if (label === 'silent') return [];
  if (label === 'missing') return [message(3, [])];
  if (label === 'empty') return [message(0, [])];
  if (label === 'failing') return [message(2, [])];
  if (label === 'cut') return [message(0, [record(type)]).subarray(0, -2)];
  if (label === 'large' && !isTcp) return [message(0x200, [])];
  if (label === 'old' && query.readUInt16BE(10) > 0) return [message(1, [])];
  const stray = message(0, [record(1, [6, 6, 6, 6])], query.readUInt16BE(0) ^ 1);
  const answer = message(0, type === 255 ? [record(16), record(1)] : [record(type)]);
  return label === 'stray' ? [stray, answer] : [answer];
}

let udp, tcp;
// The port that TCP got may be taken for UDP.
for (let isBound = false; !isBound;) {
  tcp?.close();
  tcp = await listen((socket) =>
    socket.once('data', (query) => {
      const [answer] = answersTo(query.subarray(2), true);
      socket.end(Buffer.from([...u16(answer.length), ...answer]));
    }),
  );
  udp = dgram.createSocket('udp4').bind(tcp.address().port, HOST);
  isBound = await once(udp, 'listening').catch(() => false);
}
udp.on('message', (query, { port }) => answersTo(query, false).forEach((answer) => udp.send(answer, port, HOST)));

const server = `${HOST}:${udp.address().port}`;
const resolver = new dns.promises.Resolver({ timeout: 300, tries: 2 });
resolver.setServers([server]);

const EXPECTED = {
  A: ['10.0.0.1'],
  AAAA: ['::42'],
  ANY: [
    { address: '10.0.0.1', ttl: 60, type: 'A' },
    { entries: ['one', 'two'], type: 'TXT' },
  ],
  CAA: [{ critical: 128, issue: 'ca.test', type: 'CAA' }],
  MX: [{ exchange: 'mail.test', priority: 10, type: 'MX' }],
  NAPTR: [{ flags: 's', service: 'SIP+D2U', regexp: '', replacement: '_sip.test', order: 1, preference: 2 }],
  NS: ['ns.test'],
  SOA: { nsname: 'ns.test', hostmaster: 'admin.test', serial: 4e9, refresh: 2, retry: 3, expire: 4, minttl: 5 },
  SRV: [{ name: 'db.test', port: 27017, priority: 1, weight: 2, type: 'SRV' }],
  TLSA: [{ certUsage: 3, selector: 1, match: 1, data: Uint8Array.of(0xab, 0xcd).buffer }],
  TXT: [['one', 'two']],
};
for (const [type, expected] of Object.entries(EXPECTED)) {
  assert.deepEqual(await resolver.resolve('_a.example.test', type), expected);
}
assert.deepEqual(await resolver.resolve4('한글.test', { ttl: true }), [{ address: '10.0.0.1', ttl: 60 }]);
assert.deepEqual(await resolver.reverse('10.0.0.1'), ['host.test']);
for (const label of ['large', 'stray', 'old']) assert.deepEqual(await resolver.resolve4(`${label}.test`), EXPECTED.A);

const FAILURES = { missing: 'ENOTFOUND', empty: 'ENODATA', failing: 'ESERVFAIL', cut: 'EBADRESP', silent: 'ETIMEOUT' };
for (const [label, code] of Object.entries({ ...FAILURES, 'a.': 'EBADNAME' })) {
  await assert.rejects(resolver.resolve4(`${label}.test`), { code, syscall: 'queryA', hostname: `${label}.test` });
}

// More queries than are sent at once. All are answered, or all are cancelled.
const many = (host) => Promise.allSettled(Array.from({ length: 300 }, () => resolver.resolve4(host)));
assert.ok((await many('a.test')).every(({ value }) => value?.[0] === '10.0.0.1'));
const cancelled = many('silent.test');
resolver.cancel();
assert.ok((await cancelled).every(({ reason }) => reason.code === 'ECANCELLED'));

// A server that is down is followed by the next.
const down = dgram.createSocket('udp4').bind(0, HOST);
await once(down, 'listening');
dns.setServers([`${HOST}:${down.address().port}`, server]);
down.close();
assert.deepEqual(await new Promise((resolve) => dns.resolve4('a.test', (_, found) => resolve(found))), EXPECTED.A);

// These come from /etc/hosts.
assert.deepEqual(await dns.promises.lookup('localhost', 4), { address: HOST, family: 4 });
assert.equal(typeof (await dns.promises.lookupService(HOST, 80)).hostname, 'string');
const byName = net.connect(tcp.address().port, 'localhost');
await once(byName, 'connect');
byName.destroy();

udp.close();
tcp.close();
