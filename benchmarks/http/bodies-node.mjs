// The same endpoints on node:http.
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { MEGABYTE, chunks } from './bodies.mjs';

createServer((request, response) => {
  if (request.url === '/download') return response.end(MEGABYTE);
  if (request.url === '/stream') return Readable.from(chunks()).pipe(response);
  const parts = [];
  return request
    .on('data', (part) => parts.push(part))
    .on('end', () => {
      response.statusCode = Buffer.concat(parts).length % MEGABYTE.length === 0 ? 200 : 500;
      response.end('{"id":7}');
    });
}).listen(Number(process.argv[2]), '127.0.0.1');
