import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import tls from 'node:tls';
import { measure, check } from '../workloads/harness.mjs';

/** One PEM text with a key and its self-signed certificate. */
function selfSigned(key) {
  const command = `req -x509 -newkey ${key} -nodes -days 2 -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout -`;
  return execFileSync('openssl', command.split(' '), { encoding: 'utf8', stdio: 'pipe' });
}

/** Runs `work` with the options that reach a new server. */
async function withServer(pem, onConnection, work) {
  const server = tls.createServer({ key: pem, cert: pem, noDelay: true }, onConnection);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const ca = pem.slice(pem.indexOf('-----BEGIN CERTIFICATE'));
  await work({ host: '127.0.0.1', port: server.address().port, servername: 'localhost', ca });
  server.close();
}

const curve = selfSigned('ec -pkeyopt ec_paramgen_curve:P-256');

for (const [name, pem, resumes] of [
  ['handshake, P-256', curve, false],
  ['handshake, RSA 2048', selfSigned('rsa:2048'), false],
  ['resumed handshake', curve, true],
]) {
  await withServer(
    pem,
    (socket) => socket.end('.'),
    async (address) => {
      let session;
      await measure(name, 400, async (count) => {
        for (let i = 0; i < count; i++) {
          const socket = tls.connect({ ...address, session }).setNoDelay();
          if (resumes) socket.on('session', (offered) => (session = offered));
          check((await once(socket, 'data'))[0].length, 1);
          await once(socket, 'close');
        }
      });
    },
  );
}

await withServer(
  curve,
  (socket) => socket.pipe(socket),
  async (address) => {
    for (const [name, operations, size] of [
      ['64 B echo', 20_000, 64],
      ['1 MB echo', 200, 1 << 20],
    ]) {
      const [socket, message] = [tls.connect(address).setNoDelay(), Buffer.alloc(size, 97)];
      await once(socket, 'secureConnect');
      await measure(name, operations, async (count) => {
        let received = 0;
        await new Promise((resolve) => {
          socket.on('data', function onData(chunk) {
            if ((received += chunk.length) % size !== 0) return;
            if (received < size * count) socket.write(message);
            else resolve(void socket.off('data', onData));
          });
          socket.write(message);
        });
        check(received, size * count);
      });
      await once(socket.end(), 'close');
    }
  },
);
