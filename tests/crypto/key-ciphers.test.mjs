// With every cipher, a private key is either refused or written so that it can be read again.
import assert from 'node:assert/strict';
import { createPrivateKey, generateKeyPairSync, getCipherInfo, getCiphers } from 'node:crypto';

const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const written = new Set();
for (const cipher of getCiphers()) {
  for (const form of ['pkcs8 pem', 'pkcs8 der', 'sec1 pem']) {
    const [type, format] = form.split(' ');
    const options = { type, format, cipher, passphrase: 'secret' };
    let key;
    try {
      key = privateKey.export(options);
    } catch (error) {
      assert.match(error.code, /^ERR_(OSSL_|CRYPTO_UNSUPPORTED_OPERATION)/, `${cipher} ${form}`);
      continue;
    }
    assert.notEqual(getCipherInfo(cipher).mode, 'wrap', 'OpenSSL has too little room for its output');
    assert(createPrivateKey({ ...options, key }).equals(privateKey), `${cipher} ${form}`);
    written.add(`${cipher} ${form}`);
  }
}
for (const form of ['pkcs8 pem', 'pkcs8 der', 'sec1 pem']) assert(written.has(`aes-256-cbc ${form}`));
