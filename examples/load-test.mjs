// A load test of server.mjs: users ramp up, call its JSON endpoint, say something in its chat room, and pause.
//   heddle serve examples/server.mjs &
//   heddle load examples/load-test.mjs --html report.html

import { check, group, sleep, Trend } from 'heddle/load';

const TARGET = process.env.TARGET ?? 'http://127.0.0.1:8000';
const chatDelay = new Trend('chat_delay', true);

export const options = {
  stages: [
    { duration: '5s', target: 50 },
    { duration: '10s', target: 50 },
    { duration: '5s', target: 0 },
  ],
  thresholds: {
    http_req_duration: ['p(95)<200'],
    http_req_failed: [{ threshold: 'rate<0.01', abortOnFail: true }],
    chat_delay: ['p(99)<500'],
    checks: ['rate==1'],
    script_errors: ['count==0'],
  },
};

/** Resolves once the room has repeated the text. */
function say(text) {
  const socket = new WebSocket(`${TARGET}/chat`);
  return new Promise((resolve, reject) => {
    let sentAt;
    socket.onopen = () => {
      sentAt = performance.now();
      socket.send(text);
    };
    socket.onmessage = ({ data }) => data === text && resolve(performance.now() - sentAt);
    socket.onclose = () => reject(new Error('The chat room closed before it answered'));
  }).finally(() => socket.close());
}

export default async function (user) {
  const name = `user-${user.id}`;
  const response = await fetch(`${TARGET}/hello?name=${name}`);
  check(await response.json(), { 'greets by name': (body) => body.hello === name });
  await group('chat', async () => chatDelay.add(await say(`${name} says ${user.iteration}`)));
  await sleep(0.5 + Math.random() / 2);
}
