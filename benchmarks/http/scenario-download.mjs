// Fetches 1 MB over and over, whole or as a stream.
const end = performance.now() + Number(process.argv[2]) * 1000;

async function lengthOf(response) {
  if (process.argv[3] === 'whole') return (await response.arrayBuffer()).byteLength;
  let length = 0;
  for await (const chunk of response.body) length += chunk.length;
  return length;
}

await Promise.all(
  Array.from({ length: 10 }, async () => {
    while (performance.now() < end) if ((await lengthOf(await fetch(process.env.TARGET))) !== 1 << 20) process.exit(1);
  }),
);
