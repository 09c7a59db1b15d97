// The `heddle` module. js/types/heddle.d.ts has its public types.

const { Pool } = require('heddle/pool');
const { task } = require('heddle/pool/task');
const { share, unshare } = require('heddle/share');
const { SharedMap } = require('heddle/shared-map');
const { stats } = require('heddle/stats');

module.exports = { Pool, SharedMap, share, stats, task, unshare };
