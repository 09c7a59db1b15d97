// node:constants: those of node:os and node:fs in one object.

const { dlopen, errno, priority, signals } = require('node/os').constants;

module.exports = Object.freeze({
  ...dlopen,
  ...errno,
  ...priority,
  ...signals,
  ...require('node/internal/fs/constants'),
});
