// Large and streamed bodies: 1 MB out, 1 MB in, and 1 MB out in 256 chunks.
export const MEGABYTE = new Uint8Array(1 << 20).fill(120);

export function* chunks() {
  for (let start = 0; start < MEGABYTE.length; start += 4096) yield MEGABYTE.slice(start, start + 4096);
}

function stream() {
  const source = chunks();
  return new ReadableStream({
    pull(controller) {
      const { done, value } = source.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
}

export default {
  async fetch(request) {
    if (request.url.endsWith('/download')) return new Response(MEGABYTE);
    if (request.url.endsWith('/stream')) return new Response(stream());
    const { byteLength } = await request.arrayBuffer();
    return Response.json({ id: 7 }, { status: byteLength % MEGABYTE.length === 0 ? 200 : 500 });
  },
};
