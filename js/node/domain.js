// node:domain. The active domain is an entry of the async context, so it follows whatever AsyncLocalStorage follows.

const { agent } = require('core/agent');
const { getAsyncContext, setAsyncContext } = require('core/loop');
const { findEntry, without, withStore } = require('base/async-context');
const EventEmitter = require('node/events');
const { domains, unhandledError } = require('node/internal/event-helpers');
const process = require('node/process');

/**
 * One entering of a domain. Leaving it cuts `below`, so a callback that it scheduled has that domain alone, and a chain
 * of callbacks keeps no chain of domains.
 * @typedef {{ domain: Domain, below: Frame | undefined }} Frame
 */

const KEY = {};
/** @type {() => import('base/async-context').Context} */
const context = /** @type {() => any} */ (getAsyncContext);

const topFrame = () => /** @type {Frame | undefined} */ (findEntry(context(), KEY)?.store);
const activeDomain = () => topFrame()?.domain;

/** @param {Frame | undefined} frame */
const setTop = (frame) => setAsyncContext(frame ? withStore(context(), KEY, frame) : without(context(), KEY));

/** From the top down. */
function frames() {
  const list = [];
  for (let frame = topFrame(); frame; frame = frame.below) list.push(frame);
  return list;
}

/** The first frame under those of `domain`, so that its handler's errors do not come back to it. @param {Domain} domain */
const frameUnder = (domain) => frames().find((frame) => frame.domain !== domain);

/** @param {object} target @param {Domain | null} value */
const setDomain = (target, value) =>
  Reflect.defineProperty(target, 'domain', { value, writable: true, configurable: true, enumerable: false });

/** Tells a handler where its error came from. @param {unknown} error @param {Domain} domain @param {object} facts */
function annotate(error, domain, facts) {
  if (Object(error) !== error) return;
  setDomain(/** @type {object} */ (error), domain);
  for (const [name, value] of Object.entries(facts)) Reflect.set(/** @type {object} */ (error), name, value);
}

/**
 * A throw leaves the domain entered, which is how `takeUncaught` finds it.
 * @param {Domain} domain @param {Function} fn @param {unknown} receiver @param {unknown[]} args
 */
function callIn(domain, fn, receiver, args) {
  domain.enter();
  const result = Reflect.apply(fn, receiver, args);
  domain.exit();
  return result;
}

/** A timeout or an immediate, which keeps its callback's async context. @param {any} member */
const isTimer = (member) => typeof member.hasRef === 'function' && Object.hasOwn(member, '_context');

class Domain extends EventEmitter {
  /** @type {any[]} */
  members = [];

  enter() {
    setTop({ domain: this, below: topFrame() });
  }

  /** Also leaves the domains that were entered after this one. */
  exit() {
    let own = topFrame();
    while (own && own.domain !== this) own = own.below;
    if (!own) return;
    const { below } = own;
    own.below = undefined;
    setAsyncContext(withStore(context(), KEY, below));
  }

  /** @param {Function} fn @param {unknown[]} args */
  run(fn, ...args) {
    return callIn(this, fn, this, args);
  }

  /** @param {any} member an emitter or a timer */
  add(member) {
    if (member.domain === this) return;
    member.domain?.remove(member);
    // A domain that held one of its own holders would pass an error round for ever.
    for (let holder = /** @type {any} */ (this).domain; holder; holder = holder.domain) if (holder === member) return;
    setDomain(member, this);
    this.members.push(member);
    if (isTimer(member)) member._context = withStore(member._context, KEY, { domain: this, below: undefined });
  }

  /** @param {any} member */
  remove(member) {
    member.domain = null;
    if (isTimer(member)) member._context = without(member._context, KEY);
    const index = this.members.indexOf(member);
    if (index >= 0) this.members.splice(index, 1);
  }

  /** @param {Function} fn */
  bind(fn) {
    const bound = bindTo(this, fn);
    setDomain(bound, this);
    return bound;
  }

  /** Like `bind`, for a callback whose first argument would be an error. @param {Function} fn */
  intercept(fn) {
    return interceptFor(this, fn);
  }
}

/** @param {Domain} domain @param {Function} fn */
function bindTo(domain, fn) {
  return /** @this {unknown} */ function (/** @type {unknown[]} */ ...args) {
    return callIn(domain, fn, this, args);
  };
}

/** @param {Domain} domain @param {Function} fn */
function interceptFor(domain, fn) {
  return /** @this {unknown} */ function (/** @type {unknown} */ error, /** @type {unknown[]} */ ...args) {
    if (!(error instanceof Error)) return callIn(domain, fn, this, args);
    annotate(error, domain, { domainBound: fn, domainThrown: false });
    return void domain.emit('error', error);
  };
}

function leaveAll() {
  for (const frame of frames()) frame.below = undefined;
  setTop(undefined);
}

/** Offers an error to the entered domains, and returns whether one took it. @param {unknown} error @returns {boolean} */
function takeUncaught(error) {
  const domain = frames().find((frame) => frame.domain.listenerCount('error') > 0)?.domain;
  if (!domain) {
    leaveAll();
    return false;
  }
  annotate(error, domain, { domainThrown: true });
  while (frames().some((frame) => frame.domain === domain)) domain.exit();
  try {
    domain.emit('error', error);
  } catch (next) {
    if (!takeUncaught(next) && !agent.emit('uncaughtException', next, 'uncaughtException')) throw next;
  }
  leaveAll();
  return true;
}

/** @param {unknown} reason */
function takeRejection(reason) {
  const domain = activeDomain();
  if (!domain?.listenerCount('error')) return false;
  domain.exit();
  return domain.emit('error', reason);
}

/** An `error` event that nobody listens for. @param {object} emitter @param {Domain} domain @param {unknown} value */
function passOn(emitter, domain, value) {
  const error = value ?? unhandledError(value);
  annotate(error, domain, { domainEmitter: emitter, domainThrown: false });
  const top = topFrame();
  setTop(frameUnder(domain));
  domain.emit('error', error);
  setTop(top);
  return false;
}

const plainEmit = EventEmitter.prototype.emit;

/** @this {any} @param {string | symbol} name @param {unknown[]} args */
function emit(name, ...args) {
  const { domain } = this;
  if (!(domain instanceof Domain) || this === process) return plainEmit.call(this, name, ...args);
  if (name === 'error' && this.listenerCount(name) === 0) return passOn(this, domain, args[0]);
  return callIn(domain, plainEmit, this, [name, ...args]);
}

/** An emitter belongs to the domain in which it is made. @param {object} emitter */
function adopt(emitter) {
  if (emitter !== process) setDomain(emitter, emitter instanceof Domain ? null : (activeDomain() ?? null));
}

/** An addon's callback runs in its receiver's domain. @this {any} @param {Function} callback @param {unknown[]} args */
function runAddonCallback(callback, ...args) {
  const { domain } = this;
  return domain instanceof Domain ? callIn(domain, callback, this, args) : Reflect.apply(callback, this, args);
}

const active = {
  // As in Node, it is undefined once the last domain has been left, and otherwise null outside any.
  get: () => (findEntry(context(), KEY) ? activeDomain() : null),
  set: (/** @type {unknown} */ domain) => setTop(domain instanceof Domain ? { domain, below: undefined } : undefined),
  enumerable: true,
  configurable: true,
};

EventEmitter.usingDomains = true;
EventEmitter.prototype.emit = emit;
domains.adopt = adopt;
Object.assign(require('base/uncaught').domains, { takeUncaught, takeRejection });
binding('addons').setCallbackRunner(runAddonCallback);
Object.defineProperty(process, 'domain', active);

const create = () => new Domain();

module.exports = Object.defineProperties(
  { Domain, create, createDomain: create },
  {
    active,
    _stack: {
      get: () =>
        frames()
          .map((frame) => frame.domain)
          .reverse(),
    },
  },
);
