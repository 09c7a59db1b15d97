// The numbers of zlib, brotli and zstd, under the names that Node gives them.

const { MODES } = require('web/compression/coder');

/** @param {string} prefix @param {Record<string, number>} numbers */
const prefixed = (prefix, numbers) =>
  Object.fromEntries(Object.entries(numbers).map(([name, number]) => [prefix + name, number]));

/** @type {Readonly<Record<string, number>>} */
const constants = Object.freeze(Object.assign(Object.create(null), {
  ...MODES,
  ...prefixed('Z_', {
    NO_FLUSH: 0, PARTIAL_FLUSH: 1, SYNC_FLUSH: 2, FULL_FLUSH: 3, FINISH: 4, BLOCK: 5, OK: 0, STREAM_END: 1,
    NEED_DICT: 2, ERRNO: -1, STREAM_ERROR: -2, DATA_ERROR: -3, MEM_ERROR: -4, BUF_ERROR: -5, VERSION_ERROR: -6,
    NO_COMPRESSION: 0, BEST_SPEED: 1, BEST_COMPRESSION: 9, DEFAULT_COMPRESSION: -1, FILTERED: 1, HUFFMAN_ONLY: 2,
    RLE: 3, FIXED: 4, DEFAULT_STRATEGY: 0, MIN_WINDOWBITS: 8, MAX_WINDOWBITS: 15, DEFAULT_WINDOWBITS: 15,
    MIN_CHUNK: 64, MAX_CHUNK: Infinity, DEFAULT_CHUNK: 16384, MIN_MEMLEVEL: 1, MAX_MEMLEVEL: 9, DEFAULT_MEMLEVEL: 8,
    MIN_LEVEL: -1, MAX_LEVEL: 9, DEFAULT_LEVEL: -1,
  }),
  ...prefixed('BROTLI_DECODER_', {
    RESULT_ERROR: 0, RESULT_SUCCESS: 1, RESULT_NEEDS_MORE_INPUT: 2, RESULT_NEEDS_MORE_OUTPUT: 3,
    PARAM_DISABLE_RING_BUFFER_REALLOCATION: 0, PARAM_LARGE_WINDOW: 1, NO_ERROR: 0, SUCCESS: 1, NEEDS_MORE_INPUT: 2,
    NEEDS_MORE_OUTPUT: 3, ERROR_FORMAT_EXUBERANT_NIBBLE: -1, ERROR_FORMAT_RESERVED: -2,
    ERROR_FORMAT_EXUBERANT_META_NIBBLE: -3, ERROR_FORMAT_SIMPLE_HUFFMAN_ALPHABET: -4,
    ERROR_FORMAT_SIMPLE_HUFFMAN_SAME: -5, ERROR_FORMAT_CL_SPACE: -6, ERROR_FORMAT_HUFFMAN_SPACE: -7,
    ERROR_FORMAT_CONTEXT_MAP_REPEAT: -8, ERROR_FORMAT_BLOCK_LENGTH_1: -9, ERROR_FORMAT_BLOCK_LENGTH_2: -10,
    ERROR_FORMAT_TRANSFORM: -11, ERROR_FORMAT_DICTIONARY: -12, ERROR_FORMAT_WINDOW_BITS: -13,
    ERROR_FORMAT_PADDING_1: -14, ERROR_FORMAT_PADDING_2: -15, ERROR_FORMAT_DISTANCE: -16,
    ERROR_DICTIONARY_NOT_SET: -19, ERROR_INVALID_ARGUMENTS: -20, ERROR_ALLOC_CONTEXT_MODES: -21,
    ERROR_ALLOC_TREE_GROUPS: -22, ERROR_ALLOC_CONTEXT_MAP: -25, ERROR_ALLOC_RING_BUFFER_1: -26,
    ERROR_ALLOC_RING_BUFFER_2: -27, ERROR_ALLOC_BLOCK_TYPE_TREES: -30, ERROR_UNREACHABLE: -31,
  }),
  ...prefixed('BROTLI_', {
    OPERATION_PROCESS: 0, OPERATION_FLUSH: 1, OPERATION_FINISH: 2, OPERATION_EMIT_METADATA: 3, PARAM_MODE: 0,
    MODE_GENERIC: 0, MODE_TEXT: 1, MODE_FONT: 2, DEFAULT_MODE: 0, PARAM_QUALITY: 1, MIN_QUALITY: 0, MAX_QUALITY: 11,
    DEFAULT_QUALITY: 11, PARAM_LGWIN: 2, MIN_WINDOW_BITS: 10, MAX_WINDOW_BITS: 24, LARGE_MAX_WINDOW_BITS: 30,
    DEFAULT_WINDOW: 22, PARAM_LGBLOCK: 3, MIN_INPUT_BLOCK_BITS: 16, MAX_INPUT_BLOCK_BITS: 24,
    PARAM_DISABLE_LITERAL_CONTEXT_MODELING: 4, PARAM_SIZE_HINT: 5, PARAM_LARGE_WINDOW: 6, PARAM_NPOSTFIX: 7,
    PARAM_NDIRECT: 8,
  }),
  ...prefixed('ZSTD_error_', {
    no_error: 0, GENERIC: 1, prefix_unknown: 10, version_unsupported: 12, frameParameter_unsupported: 14,
    frameParameter_windowTooLarge: 16, corruption_detected: 20, checksum_wrong: 22, literals_headerWrong: 24,
    dictionary_corrupted: 30, dictionary_wrong: 32, dictionaryCreation_failed: 34, parameter_unsupported: 40,
    parameter_combination_unsupported: 41, parameter_outOfBound: 42, tableLog_tooLarge: 44,
    maxSymbolValue_tooLarge: 46, maxSymbolValue_tooSmall: 48, stabilityCondition_notRespected: 50, stage_wrong: 60,
    init_missing: 62, memory_allocation: 64, workSpace_tooSmall: 66, dstSize_tooSmall: 70, srcSize_wrong: 72,
    dstBuffer_null: 74, noForwardProgress_destFull: 80, noForwardProgress_inputEmpty: 82,
  }),
  ...prefixed('ZSTD_', {
    e_continue: 0, e_flush: 1, e_end: 2, fast: 1, dfast: 2, greedy: 3, lazy: 4, lazy2: 5, btlazy2: 6, btopt: 7,
    btultra: 8, btultra2: 9, c_compressionLevel: 100, c_windowLog: 101, c_hashLog: 102, c_chainLog: 103,
    c_searchLog: 104, c_minMatch: 105, c_targetLength: 106, c_strategy: 107, c_enableLongDistanceMatching: 160,
    c_ldmHashLog: 161, c_ldmMinMatch: 162, c_ldmBucketSizeLog: 163, c_ldmHashRateLog: 164, c_contentSizeFlag: 200,
    c_checksumFlag: 201, c_dictIDFlag: 202, c_nbWorkers: 400, c_jobSize: 401, c_overlapLog: 402, d_windowLogMax: 100,
    CLEVEL_DEFAULT: 3,
  }),
}));

const STATUSES = [
  'OK', 'STREAM_END', 'NEED_DICT', 'ERRNO', 'STREAM_ERROR', 'DATA_ERROR', 'MEM_ERROR', 'BUF_ERROR', 'VERSION_ERROR',
];

/** Each of zlib's statuses by name, and each name by status. */
const codes = Object.freeze(Object.fromEntries(STATUSES.flatMap((status) => {
  const name = `Z_${status}`;
  return [[name, constants[name]], [constants[name], name]];
})));

module.exports = { constants, codes };
