// The server that http.mjs loads.

const ITEM = /^\/items\/(\d+)$/;

export default {
  async fetch(request) {
    const { pathname } = new URL(request.url);
    if (pathname === '/health') return new Response('ok\n');
    if (pathname === '/orders' && request.method === 'POST') {
      const order = await request.json().catch(() => null);
      if (!Number.isInteger(order?.count)) return new Response('Expected { count }\n', { status: 400 });
      return Response.json({ total: order.count * 3 }, { status: 201 });
    }
    const id = ITEM.exec(pathname)?.[1];
    return id ? Response.json({ id: Number(id), price: 3 }) : new Response('Not found\n', { status: 404 });
  },
};
