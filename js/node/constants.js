// node:constants: those of node:os, node:fs and node:crypto in one object.

const { dlopen, errno, priority, signals } = require('node/os').constants;

module.exports = Object.freeze({
  ...dlopen,
  ...errno,
  ...priority,
  ...signals,
  ...require('node/internal/fs/constants'),
  ...require('node/internal/crypto/constants'),
});
