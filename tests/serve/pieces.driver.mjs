// An HTTP/1 message means the same wherever the network cuts it, to the server and to fetch. An ambiguous one is refused.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { inHeddle, listen } from '../net/fixtures/support.mjs';
import { seeded } from '../support/random.mjs';
import { fixture, rawRequest, serve } from './fixtures/support.mjs';

const random = seeded(11);

function cut(text) {
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length) {
    pieces.push(text.slice(at, at + 1 + random.below(random.pick([3, 60, text.length]))));
  }
  return pieces;
}

/** A body, and the rest of a message that carries it, from its last field on. */
function randomBody() {
  const letter = () => random.pick(['a', 'b', '0', '\r', '\n']);
  const body = Array.from({ length: random.pick([0, 1, 50, 33_000, 300_000]) }, letter).join('');
  if (random.chance(0.5)) return { body, framed: `Content-Length: ${body.length}\r\n\r\n${body}` };
  const size = ({ length }) => length.toString(16).padStart(random.pick([0, 16, 20]), '0');
  const chunks = cut(body).map((it) => `${size(it)}${random.pick(['', ';a=b'])}\r\n${it}\r\n`);
  const trailers = random.pick(['', 'Sum: 1\r\n']);
  return { body, framed: `Transfer-Encoding: chunked\r\n\r\n${chunks.join('')}0\r\n${trailers}\r\n` };
}

async function trickle(socket, text) {
  socket.setNoDelay();
  for (const piece of cut(text)) await sleep(1, socket.write(piece, 'latin1'));
}

const { port, stop } = await serve(fixture('app.mjs'));
const POST = 'POST /any HTTP/1.1\r\nHost: a\r\n';
const LAST = 'GET /last HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n';

async function pipeline() {
  const messages = Array.from({ length: 3 }, randomBody);
  const { socket, ended } = rawRequest(port, '');
  await trickle(socket, messages.map(({ framed }) => `${POST}A: 1\r\nB: 2\r\na: 3\r\n${framed}`).join('') + LAST);
  const answers = (await ended).match(/{"method".*?"body":"[^"]*"}/g).map((text) => JSON.parse(text));
  assert.match(answers.pop().url, /last$/);
  assert.deepEqual(
    answers.map(({ headers, body }) => [headers.a, body]),
    messages.map(({ body }) => ['1, 3', body]),
  );
}
await Promise.all(Array.from({ length: 20 }, pipeline));

const CHUNKED = 'Transfer-Encoding: chunked\r\n';
const BAD_ENDINGS = [
  'Content-Length: 1\r\nContent-Length: 2\r\n\r\nab',
  'Content-Length: +1\r\n\r\na',
  'Content-Length: 99999999999999999999\r\n\r\n',
  'Content-Length : 1\r\n\r\na',
  ...['\r\n\r\n', 'g\r\n', '1\r\nab\r\n0\r\n\r\n', '1\na\r\n0\r\n\r\n', '1;a\nb\r\na\r\n0\r\n\r\n', '0\r\n\n'].map(
    (chunks) => `${CHUNKED}\r\n${chunks}`,
  ),
  `${CHUNKED}\r\n0\r\nA: b\n\r\n`,
  `${CHUNKED}\r\n${'f'.repeat(17)}\r\n`,
];
const BAD_IN_REQUESTS = [
  'Content-Length: 1, 1\r\n\r\na',
  'Transfer-Encoding: chunked, gzip\r\n\r\n',
  'A: b\r\n c\r\n\r\n',
];
for (const ending of [...BAD_ENDINGS, ...BAD_IN_REQUESTS]) {
  const answer = await rawRequest(port, POST + ending + LAST).ended;
  assert.deepEqual(answer.match(/HTTP\/1.1 \d+/g), ['HTTP/1.1 400'], JSON.stringify(ending));
}
const twice = await rawRequest(port, `${POST}Content-Length: 3\r\n${CHUNKED}\r\n0\r\n\r\n${LAST}`).ended;
assert.match(twice, /connection: close/);
assert.doesNotMatch(twice, /last/);
// Only a connection's first bytes can choose HTTP/2.
const late = await rawRequest(port, `${POST}\r\nPRI * HTTP/2.0\r\n\r\nSM\r\n\r\n`).ended;
assert.deepEqual(late.match(/HTTP\/1.1 \d+/g), ['HTTP/1.1 200', 'HTTP/1.1 400']);
await stop();

const messages = Array.from({ length: 40 }, randomBody);
const OK = 'HTTP/1.1 200 OK\r\n';
const upstream = createServer((socket) =>
  socket.on('data', (head) => {
    const [, kind, index] = /^GET \/(\w+)\/(\d+)/.exec(head);
    if (kind === 'bad') return socket.write(OK + BAD_ENDINGS[index]);
    return trickle(
      socket,
      `HTTP/1.1 103 Early Hints\r\n\r\n${OK}A: 1\r\nB: 2\r\n 4\r\na: 3\r\n${messages[index].framed}`,
    );
  }),
);
await inHeddle(
  async ({ origin, bodies, badCount }) => {
    const waiting = bodies.entries();
    async function fetchSome() {
      for (const [index, body] of waiting) {
        const response = await fetch(`${origin}/good/${index}`);
        assert.deepEqual([response.headers.get('a'), response.headers.get('b')], ['1, 3', '2 4']);
        assert.equal(await (index % 2 === 0 ? response : new Response(response.body)).text(), body);
      }
    }
    await Promise.all(Array.from({ length: 10 }, fetchSome));
    for (let index = 0; index < badCount; index++) {
      const outcome = await fetch(`${origin}/bad/${index}`)
        .then((response) => response.text())
        .catch(({ cause }) => cause.code);
      assert.equal(outcome, 'ERR_HTTP_PROTOCOL', `${index}`);
    }
  },
  {
    origin: `http://127.0.0.1:${await listen(upstream)}`,
    bodies: messages.map(({ body }) => body),
    badCount: BAD_ENDINGS.length,
  },
);
