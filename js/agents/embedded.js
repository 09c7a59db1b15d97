// A script that a Rust program runs: a dedicated worker whose owner is that program. See worker/src/embed/.

const { agent, exit } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { hold, release } = require('core/loop');
const { runScript } = require('core/start');
const { becomeDedicatedWorker } = require('core/worker-scope');

const native = binding('embedded');
const { parse, stringify } = JSON;

/** The host's messages pass through a real channel, where they wait for a listener. The script's go straight out. */
class Host extends Endpoint {
  /** @param {unknown} value @param {object[]} [transfers] */
  post(value, transfers) {
    if (transfers?.length) throw new TypeError('A message to the host is JSON, so it cannot transfer anything');
    native.send(stringify(value) ?? 'null');
  }

  /** @param {any} news an error that has come to the top: see base/uncaught */
  control({ uncaught: { text, wasHeard } }) {
    if (wasHeard) return void require('base/stdio').write(2, `${text}\n`);
    native.fail(text);
    exit(1);
  }
}

const [inlet, inside] = Endpoint.pair();
const host = new Host(inside.detach());
let isInputOpen = true;
let isHeld = false;

/** A listener keeps the script alive for as long as the host may send. */
function updateHold() {
  const isWanted = isInputOpen && Boolean(host.listeners?.message.length);
  if (isWanted !== isHeld) (isWanted ? hold : release)();
  isHeld = isWanted;
}

/** @param {unknown} _ @param {import('core/start').StartRecord} record */
function start(_, record) {
  agent.parent = host;
  const onEvaluated = becomeDedicatedWorker();
  const listeners = /** @type {import('core/listeners').Listeners} */ (host.listeners);
  listeners.onChange = (type) => {
    if (type === 'message') host.listen();
    updateHold();
  };
  runScript(record, onEvaluated);
}

/** @param {string} json */
const receive = (json) => inlet.post(parse(json));

function endInput() {
  isInputOpen = false;
  updateHold();
}

module.exports = { start, receive, endInput };
