// One question to one server: over UDP, and again over TCP if the answer did not fit.

const { nextTick } = require('core/loop');
const { clearTimeout, setTimeout } = require('web/timers');
const { Buffer } = require('node/buffer');
const { openDatagram } = require('node/internal/net/datagram-handle');

/** @typedef {{ address: string, port: number, family: number }} NameServer */
/** An error's code, or the records. @typedef {(outcome: string | NativeRecord[]) => void} Done */

const HEADER_LENGTH = 12;
const IS_RESPONSE = 0x80;
const IS_TRUNCATED = 0x02;
/** By the code in an answer. */
const FAILURES = [undefined, 'EFORMERR', 'ESERVFAIL', 'ENOTFOUND', 'ENOTIMP', 'EREFUSED'];

/**
 * Each exchange has a socket of its own, so its port is as hard to guess as its id. Returns a function that cancels it.
 * @param {Uint8Array} query @param {NameServer} server @param {string | undefined} from @param {number} limit @param {Done} done
 */
function exchange(query, server, from, limit, done) {
  /** @type {ReturnType<typeof openDatagram> | undefined} */
  let datagrams;
  /** @type {any} */
  let stream;
  let isOver = false;
  const timer = setTimeout(() => finish('ETIMEOUT'), limit);

  function cancel() {
    isOver = true;
    clearTimeout(timer);
    datagrams?.close();
    stream?.destroy();
  }

  /** @type {Done} */
  function finish(outcome) {
    if (isOver) return;
    cancel();
    done(outcome);
  }

  /** What answers another question is ignored. @param {Uint8Array} answer */
  function consider(answer) {
    const hasOurId = answer.length >= HEADER_LENGTH && answer[0] === query[0] && answer[1] === query[1];
    if (!hasOurId || (answer[2] & IS_RESPONSE) === 0) return;
    if (answer[2] & IS_TRUNCATED && stream === undefined) return askOverTcp();
    const [isOurs, code, records] = binding('sockets').decodeAnswer(query, answer) ?? [true, -1, []];
    if (isOurs) finish(code === 0 ? records : (FAILURES[code] ?? 'EBADRESP'));
  }

  function askOverTcp() {
    let received = Buffer.alloc(0);
    datagrams?.close();
    timer.refresh();
    stream = require('node/net').connect({ host: server.address, port: server.port, localAddress: from });
    stream.write(Buffer.concat([Uint8Array.of(query.length >> 8, query.length), query]));
    stream.on('error', () => {}).on('close', () => finish('ECONNREFUSED'));
    stream.on('data', (/** @type {Uint8Array} */ chunk) => {
      received = Buffer.concat([received, chunk]);
      const end = 2 + ((received[0] << 8) | received[1]);
      if (received.length < end) return;
      consider(received.subarray(2, end));
      finish('EBADRESP');
    });
  }

  try {
    datagrams = openDatagram({
      address: from ?? (server.family === 4 ? '0.0.0.0' : '::'),
      port: 0,
      addressType: server.family,
    });
    datagrams.onmessage = (errno, answer) => (answer && errno === 0 ? consider(answer) : finish('ECONNREFUSED'));
    datagrams.start();
    const errno = datagrams.connect(server.address, server.port);
    if (errno < 0) nextTick(finish, 'ECONNREFUSED');
    else datagrams.send(query, undefined, undefined, (count) => count < 0 && finish('ECONNREFUSED'));
  } catch (error) {
    nextTick(finish, /** @type {SystemError} */ (error).code);
  }
  return cancel;
}

module.exports = { exchange };
