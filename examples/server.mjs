// A server with a JSON endpoint, a stream of events and a chat room that spans all of its workers.
//   heddle serve examples/server.mjs
//   curl localhost:8000/hello?name=you; curl -N localhost:8000/clock; or open http://localhost:8000/ twice

import { upgradeWebSocket } from 'heddle/serve';

const PAGE = `<!doctype html><meta charset="utf-8"><title>Chat</title>
<form><input aria-label="Message" autofocus> <button>Send</button></form><pre></pre>
<script>
  const socket = new WebSocket('/chat');
  const input = document.querySelector('input');
  socket.onmessage = ({ data }) => document.querySelector('pre').append(data + '\\n');
  document.forms[0].onsubmit = (event) => {
    event.preventDefault();
    socket.send(input.value);
    input.value = '';
  };
</script>`;

// Each worker has its own variables and sockets, so messages travel between them on a channel.
const room = new BroadcastChannel('chat');
const sockets = new Set();
const deliver = (text) => sockets.forEach((socket) => socket.send(text));
room.onmessage = ({ data }) => deliver(data);

function chat(request) {
  if (request.headers.get('upgrade')?.toLowerCase() !== 'websocket') {
    return new Response('Connect with a WebSocket\n', { status: 426 });
  }
  const { socket, response } = upgradeWebSocket(request);
  socket.onopen = () => sockets.add(socket);
  socket.onclose = () => sockets.delete(socket);
  socket.onmessage = ({ data }) => {
    deliver(data);
    room.postMessage(data);
  };
  return response;
}

async function* clock() {
  for (;;) {
    yield new TextEncoder().encode(`data: ${new Date().toISOString()}\n\n`);
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

export default {
  fetch(request) {
    const { pathname, searchParams } = new URL(request.url);
    switch (pathname) {
      case '/':
        return new Response(PAGE, { headers: { 'content-type': 'text/html' } });
      case '/hello':
        return Response.json({ hello: searchParams.get('name') ?? 'world' });
      case '/clock':
        return new Response(ReadableStream.from(clock()), { headers: { 'content-type': 'text/event-stream' } });
      case '/chat':
        return chat(request);
      default:
        return new Response('Not found\n', { status: 404 });
    }
  },
};
