// A JSON API on loopback, and sixteen clients in the same process that call it with fetch.
import Fastify from 'fastify';
const app = Fastify(),
  notes = [];
const body = {
  type: 'object',
  required: ['title'],
  properties: { title: { type: 'string' }, stars: { type: 'integer' } },
};
app.post('/notes', { schema: { body } }, async (request, reply) =>
  reply.code(201).send({ id: notes.push(request.body) - 1 }),
);
app.get('/notes/:id', { schema: { response: { 200: body } } }, async (request) => notes[request.params.id]);
const origin = await app.listen({ host: '127.0.0.1', port: 0 });
let stars = 0;
async function client() {
  for (let n = 0; n < 300; n++) {
    const note = JSON.stringify({ title: `Note ${n}`, stars: n % 5 });
    const created = await fetch(`${origin}/notes`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: note,
    });
    const stored = await (await fetch(`${origin}/notes/${(await created.json()).id}`)).json();
    stars += stored.stars;
  }
}
await Promise.all(Array.from({ length: 16 }, client));
await app.close();
console.log(notes.length, stars);
