// Measures what belongs to no user: the requests of a queue or timer that was set up at the script's top level, of the
// workers that the script starts, and of service workers.

const { loaded } = require('core/require');
const { setTestTags } = require('heddle/load/tags');
const { User } = require('heddle/load/user');

const native = binding('load');

/** @typedef {import('heddle/load/plan').UserSettings} UserSettings */
/** @typedef {import('heddle/load/network-options').Host} Host */

/** It works for many users, so it keeps no cookies and has no iterations. */
class SharedUser extends User {
  /** @override */
  storeCookie() {}

  /** @override */
  onIterationEnd() {}
}

/** @type {SharedUser | undefined} */
let user;
/** @type {string | undefined} */
let knownSettings;

/** Nothing while the script is being loaded. */
function defaultSession() {
  const text = native.settings();
  if (text === undefined) return undefined;
  if (text !== knownSettings) {
    /** @type {{ settings: UserSettings, tags: Record<string, string>, hosts: Host[], scenario?: string }} */
    const { settings, tags, hosts, scenario } = JSON.parse((knownSettings = text));
    if (loaded('heddle/load/agent') === undefined) {
      setTestTags(tags, scenario);
      if (user === undefined && hosts.length > 0) require('heddle/load/network-options').mapNodeLookups(hosts);
    }
    user ??= new SharedUser(0, undefined, settings);
  }
  return user?.session;
}

module.exports = { defaultSession };
