// node:path.

module.exports = require('node/path/posix');
