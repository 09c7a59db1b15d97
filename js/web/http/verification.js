// NODE_TLS_REJECT_UNAUTHORIZED, for every client. A script may set it at any time.

const { hook } = require('core/hooks');

const native = binding('net');

let hasWarned = false;

/** Whether the variable turns the check of certificates off. Warns the first time that it does. */
function isVerificationOff() {
  if (!native.isVerificationOff()) return false;
  if (!hasWarned) {
    hook('process').emitWarning(
      "Setting the NODE_TLS_REJECT_UNAUTHORIZED environment variable to '0' makes TLS connections and HTTPS requests " +
        'insecure by disabling certificate verification.',
    );
  }
  hasWarned = true;
  return true;
}

/** @param {string} url */
const skipsVerification = (url) => url.startsWith('https:') && isVerificationOff();

module.exports = { isVerificationOff, skipsVerification };
