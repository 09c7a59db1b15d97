// node:stream/web: the same classes as the globals.

const { lazyProperty } = require('core/lazy');

module.exports = { ...require('web/streams') };

lazyProperty(module.exports, 'TextEncoderStream', () => require('web/encoding-streams').TextEncoderStream);
lazyProperty(module.exports, 'TextDecoderStream', () => require('web/encoding-streams').TextDecoderStream);
lazyProperty(module.exports, 'CompressionStream', () => require('web/compression').CompressionStream);
lazyProperty(module.exports, 'DecompressionStream', () => require('web/compression').DecompressionStream);
