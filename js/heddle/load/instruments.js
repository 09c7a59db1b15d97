// The built-in metrics. An instrument is a list of metrics that are recorded together, with the same tags.

const native = binding('load');

/** @typedef {{ index: number, metrics: string[] }} Instrument */

let count = 0;

/** @param {MetricDeclaration[]} declarations @returns {Instrument} */
function instrument(...declarations) {
  for (const declaration of declarations) native.declare(JSON.stringify(declaration));
  return { index: count++, metrics: declarations.map(([name]) => name) };
}

/** @type {(name: string, unit?: MetricUnit) => MetricDeclaration} */
const counter = (name, unit = 'plain') => [name, 'counter', unit];
/** @type {(name: string) => MetricDeclaration} */
const time = (name) => [name, 'trend', 'milliseconds'];
/** @type {(name: string) => MetricDeclaration} */
const rate = (name) => [name, 'rate', 'plain'];

const DATA = [counter('data_sent', 'bytes'), counter('data_received', 'bytes')];
const PHASES = ['duration', 'blocked', 'connecting', 'tls_handshaking', 'sending', 'waiting', 'receiving'];

const BUILT_IN = {
  request: instrument(
    counter('http_reqs'),
    rate('http_req_failed'),
    ...PHASES.map((it) => time(`http_req_${it}`)),
    ...DATA,
  ),
  /** For a request whose status is not judged. */
  unjudgedRequest: instrument(counter('http_reqs'), ...PHASES.map((it) => time(`http_req_${it}`)), ...DATA),
  data: instrument(...DATA),
  /** For a request of which nothing is known but that it began. */
  lostRequest: instrument(counter('http_reqs'), rate('http_req_failed')),
  handshake: instrument(counter('ws_sessions'), time('ws_connecting'), rate('ws_connect_failed')),
  piledUpSockets: instrument(['piled_up_sockets', 'gauge', 'plain']),
  socketEnd: instrument(time('ws_session_duration')),
  messageSent: instrument(counter('ws_msgs_sent')),
  messageReceived: instrument(counter('ws_msgs_received')),
  check: instrument(rate('checks')),
  group: instrument(time('group_duration')),
  iteration: instrument(counter('iterations'), time('iteration_duration')),
  dropped: instrument(counter('dropped_iterations')),
  interrupted: instrument(counter('interrupted_iterations')),
  unappliedOption: instrument(counter('unapplied_options')),
  scriptError: instrument(counter('script_errors')),
  // These two break the test. natives/load/src/live/collector.rs drops the samples that a threshold is about.
  unjudgedError: instrument(counter('unjudged_errors')),
  unjudgedRejection: instrument(counter('unjudged_rejections')),
  setup: instrument(time('setup_duration')),
  teardown: instrument(time('teardown_duration')),
  users: instrument(['vus', 'gauge', 'plain']),
  mostUsers: instrument(['vus_max', 'gauge', 'plain']),
  saturation: instrument(rate('generator_saturated')),
  lag: instrument(time('generator_lag')),
};

const BUILT_IN_NAMES = new Set(Object.values(BUILT_IN).flatMap(({ metrics }) => metrics));

/** @param {string} name */
const isBuiltIn = (name) => BUILT_IN_NAMES.has(name);

const METRIC_NAME = /^[a-zA-Z_]\w{0,127}$/;

/** A trend's histogram counts millionths in 62 bits. @param {MetricKind} kind */
const largestValueOf = (kind) => (kind === 'trend' ? 4e12 : 1e19);

/** A script may make the same metric again, in every iteration or for every user. @type {Map<string, Instrument>} */
const ownInstruments = new Map();

/** @param {string} name @param {MetricKind} kind @param {boolean} isTime */
function ownInstrument(name, kind, isTime) {
  const key = `${kind} ${isTime} ${name}`;
  let known = ownInstruments.get(key);
  if (known === undefined)
    ownInstruments.set(key, (known = instrument([name, kind, isTime ? 'milliseconds' : 'plain'])));
  return known;
}

module.exports = { BUILT_IN, METRIC_NAME, largestValueOf, ownInstrument, instrument, isBuiltIn };
