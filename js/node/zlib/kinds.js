const { MODES } = require('web/compression/coder');

/** Each stream class, after which its functions are named, and its mode. @type {[string, number][]} */
const KINDS = [
  ['Deflate', MODES.DEFLATE],
  ['Inflate', MODES.INFLATE],
  ['Gzip', MODES.GZIP],
  ['Gunzip', MODES.GUNZIP],
  ['DeflateRaw', MODES.DEFLATERAW],
  ['InflateRaw', MODES.INFLATERAW],
  ['Unzip', MODES.UNZIP],
  ['BrotliCompress', MODES.BROTLI_ENCODE],
  ['BrotliDecompress', MODES.BROTLI_DECODE],
  ['ZstdCompress', MODES.ZSTD_COMPRESS],
  ['ZstdDecompress', MODES.ZSTD_DECOMPRESS],
];

module.exports = { KINDS };
