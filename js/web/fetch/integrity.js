// https://w3c.github.io/webappsec-subresource-integrity/#does-response-match-metadatalist

const { Body, asBytes, consumeBody } = require('web/fetch/body');
const { networkError } = require('web/fetch/schemes');
const { responseState } = require('web/fetch/response');

/** Reads the whole body, since nothing may be seen before it is checked. */
async function verify(/** @type {import('web/fetch/response').Response} */ response, /** @type {string} */ metadata) {
  const digests = [...metadata.matchAll(/(?<!\S)sha(256|384|512)-([^\s?]*)/gi)];
  if (digests.length === 0) return response;
  const state = responseState(response);
  if (!state?.body) throw networkError('The response has no body whose integrity could be checked');
  const bytes = await consumeBody(state, asBytes);
  const strongest = digests.reduce((most, [, bits]) => Math.max(most, Number(bits)), 0);
  const digest = await require('web/crypto').crypto.subtle.digest(`SHA-${strongest}`, bytes);
  const actual = new Uint8Array(digest).toBase64({ omitPadding: true });
  const matches = digests.some(
    ([, bits, expected]) =>
      Number(bits) === strongest && expected.replaceAll('-', '+').replaceAll('_', '/').replaceAll('=', '') === actual,
  );
  if (!matches) throw networkError(`The body does not match its integrity: its digest is sha${strongest}-${actual}`);
  state.body = new Body(bytes);
  return response;
}

module.exports = { verify };
