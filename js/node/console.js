const { console } = require('web/console');

// Enumerable, so that it can be imported by name.
module.exports = Object.defineProperty(console, 'Console', {
  value: require('node/internal/console-class').Console,
  enumerable: true,
  writable: true,
});
