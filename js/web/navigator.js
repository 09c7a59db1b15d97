// https://html.spec.whatwg.org/multipage/workers.html#the-workernavigator-object

const { agent } = require('core/agent');
const { INTERNAL, checkInternal, defineInterface } = require('core/interface');
const { load } = require('core/require');

class Navigator {
  /** @type {readonly string[] | undefined} */
  #languages;

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
  }

  /** The brand check. @template T @param {T} value */
  #give(value) {
    return value;
  }

  get hardwareConcurrency() {
    return this.#give(binding('agent').availableCores());
  }
  get userAgent() {
    return this.#give(`heddle/${binding('agent').version}`);
  }
  get appCodeName() {
    return this.#give('Mozilla');
  }
  get appName() {
    return this.#give('Netscape');
  }
  get appVersion() {
    return this.userAgent;
  }
  get product() {
    return this.#give('Gecko');
  }
  get platform() {
    return this.#give('Linux x86_64');
  }
  /** HTML asks for false only where requests are known to fail. */
  get onLine() {
    return this.#give(true);
  }
  get language() {
    return this.languages[0];
  }
  get languages() {
    // Intl's other classes take 10 ms to list their locales.
    return (this.#languages ??= Object.freeze([new Intl.PluralRules().resolvedOptions().locale]));
  }
  get locks() {
    return this.#give(load('web/locks').locks);
  }
  get serviceWorker() {
    return this.#give(load('web/service-worker/container').serviceWorker);
  }
}
if (agent.traits.followsHtml) Object.defineProperty(Navigator, 'name', { value: 'WorkerNavigator' });
defineInterface(Navigator);

module.exports = { Navigator, WorkerNavigator: Navigator, navigator: new Navigator(INTERNAL) };
