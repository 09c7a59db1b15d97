import http from 'k6/http';
import { check } from 'k6';

const items = Array.from({ length: 20 }, (_, id) => ({ id, name: `item ${id}`, price: id * 1.5 }));

export default function () {
  const response = http.post(__ENV.TARGET, JSON.stringify({ user: __VU, order: __ITER, items }), {
    headers: { 'Content-Type': 'application/json', Authorization: `Bearer token-${__VU}` },
    tags: { name: 'order' },
  });
  check(response, { 'is 200': (r) => r.status === 200, 'id is 7': (r) => r.json('id') === 7 });
}
