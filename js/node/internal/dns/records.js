// The shapes that Node gives to records.

const { Buffer } = require('node/buffer');

/** @typedef {(numbers: number[], texts: string[], bytes: Uint8Array[]) => any} Shape */

/** @type {Shape} */
const onlyText = (_, [text]) => text;

/** By name: the number, the end of the method's name, and the shape. @type {Record<string, [number, string, Shape]>} */
const TYPES = {
  A: [1, '4', onlyText],
  AAAA: [28, '6', onlyText],
  ANY: [255, 'Any', onlyText],
  CAA: [257, 'Caa', ([critical], [tag, value]) => ({ critical, [tag]: value, type: 'CAA' })],
  CNAME: [5, 'Cname', onlyText],
  MX: [15, 'Mx', ([priority], [exchange]) => ({ exchange, priority, type: 'MX' })],
  NAPTR: [
    35,
    'Naptr',
    ([order, preference], [flags, service, regexp, replacement]) => ({
      flags,
      service,
      regexp,
      replacement,
      order,
      preference,
    }),
  ],
  NS: [2, 'Ns', onlyText],
  PTR: [12, 'Ptr', onlyText],
  SOA: [
    6,
    'Soa',
    ([serial, refresh, retry, expire, minttl], [nsname, hostmaster]) => ({
      nsname,
      hostmaster,
      serial,
      refresh,
      retry,
      expire,
      minttl,
    }),
  ],
  SRV: [33, 'Srv', ([port, priority, weight], [name]) => ({ name, port, priority, weight, type: 'SRV' })],
  TLSA: [
    52,
    'Tlsa',
    ([certUsage, selector, match], _, [data]) => ({ certUsage, selector, match, data: data.slice().buffer }),
  ],
  TXT: [16, 'Txt', (_, texts) => texts],
};

const NAMES = new Map(Object.entries(TYPES).map(([name, [number]]) => [number, name]));
const ORDER_IN_ANY = ['A', 'CNAME', 'AAAA', 'MX', 'NS', 'TXT', 'SRV', 'NAPTR', 'PTR', 'SOA', 'TLSA', 'CAA'];

/** @param {NativeRecord} record */
function toRecord([number, ttl, numbers, strings]) {
  const type = /** @type {string} */ (NAMES.get(number));
  const texts = strings.map((bytes) => Buffer.from(bytes).toString('latin1'));
  return { type, ttl, value: TYPES[type][2](numbers, texts, strings) };
}

/** @param {ReturnType<typeof toRecord>} record */
function withType({ type, ttl, value }) {
  if (type === 'A' || type === 'AAAA') return { address: value, ttl, type };
  if (type === 'TXT') return { entries: value, type };
  return typeof value === 'string' ? { value, type } : { ...value, type };
}

/** Nothing if there is no such record. @param {NativeRecord[]} answers @param {string} type @param {boolean} withTtl */
function shapeRecords(answers, type, withTtl) {
  const records = answers.map(toRecord).filter((record) => type === 'ANY' || record.type === type);
  if (records.length === 0) return undefined;
  if (type === 'ANY') {
    return records.toSorted((a, b) => ORDER_IN_ANY.indexOf(a.type) - ORDER_IN_ANY.indexOf(b.type)).map(withType);
  }
  if (type === 'SOA') return records[0].value;
  if (withTtl && (type === 'A' || type === 'AAAA')) return records.map(({ value, ttl }) => ({ address: value, ttl }));
  return records.map((record) => record.value);
}

module.exports = { TYPES, shapeRecords };
