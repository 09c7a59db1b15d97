process.env.NODE_ENV = 'production';
const { createElement: h, useState } = await import('react');
const { renderToString } = await import('react-dom/server');
function Row({ item }) {
  const [open] = useState(item.id % 2 === 0);
  return h(
    'tr',
    { className: open ? 'open' : 'shut', style: { height: 20 } },
    h('td', null, item.id),
    h('td', null, h('a', { href: `/p/${item.id}` }, item.name)),
    h('td', null, item.price.toFixed(2)),
  );
}
export default (n) =>
  renderToString(
    h(
      'table',
      null,
      h(
        'tbody',
        null,
        Array.from({ length: 200 }, (_, id) =>
          h(Row, { key: id, item: { id, name: `Item <${n}>`, price: (id * n) / 7 } }),
        ),
      ),
    ),
  );
