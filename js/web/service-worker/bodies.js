// Bodies between a client and its service worker. One that streams is pulled a chunk at a time, which is its
// backpressure.

const { Body, asBytes, isFeed } = require('web/fetch/body');

/** @typedef {import('web/service-worker/link').Link} Link */
/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */
/**
 * The content itself, or the number under which the other agent offers it.
 * @typedef {null | string | Uint8Array | number} SentBody
 */
/** @typedef {{ feed: BodyFeed, wasRead: boolean, ended: PromiseWithResolvers<void> }} Offer */

/** @type {WeakMap<Link, Map<number, Offer>>} */
const offersByLink = new WeakMap();
let lastOffer = 0;

/** @param {Link} link */
function offersOf(link) {
  let offers = offersByLink.get(link);
  if (offers === undefined) {
    offersByLink.set(link, (offers = new Map()));
    link.onEnd.push(() => {
      for (const id of offersOf(link).keys()) remote.cancel(link, id);
    });
  }
  return offers;
}

/** Ends an offer. @param {Link} link @param {number} id */
function withdraw(link, id) {
  const offer = offersOf(link).get(id);
  offersOf(link).delete(id);
  offer?.ended.resolve();
  return offer;
}

/** @param {Link} link @param {import('web/fetch/body').BodySource | null} source @returns {SentBody} */
function sendBody(link, source) {
  if (source === null || typeof source === 'string') return source;
  // A view would take its whole buffer along.
  if (!isFeed(source)) return asBytes(source, false);
  offersOf(link).set(++lastOffer, { feed: source, wasRead: false, ended: Promise.withResolvers() });
  return lastOffer;
}

/**
 * A body that is dropped unread must not hold its source in the other agent.
 * @type {FinalizationRegistry<() => void>}
 */
let abandoned;

/** @param {Link} link @param {number} id */
const canceller = (link, id) => () => link.tell('bodies', 'cancel', [id]);

/** @param {Link} link @param {SentBody} sent */
function receiveBody(link, sent) {
  if (typeof sent !== 'number') return sent === null ? null : new Body(sent);
  const cancel = canceller(link, sent);
  const feed = { read: () => link.call('bodies', 'read', sent), cancel };
  (abandoned ??= new FinalizationRegistry((release) => release())).register(feed, cancel);
  return new Body(feed);
}

/** Resolves when all that is on offer now has been read or cancelled. @param {Link} link */
const bodiesEnded = (link) => Promise.all([...offersOf(link).values()].map((offer) => offer.ended.promise));

const remote = {
  /** @param {Link} link @param {number} id */
  async read(link, id) {
    const offer = offersOf(link).get(id);
    if (offer === undefined) throw new TypeError('The body is no longer available');
    offer.wasRead = true;
    let chunk = null;
    try {
      chunk = await offer.feed.read();
    } finally {
      if (chunk === null) withdraw(link, id);
    }
    return chunk && new Uint8Array(chunk);
  },

  /** @param {Link} link @param {number} id */
  cancel(link, id) {
    withdraw(link, id)?.feed.cancel(undefined);
  },

  /** Its answer shows that all earlier messages from this agent have arrived. */
  flush() {},
};

module.exports = { sendBody, receiveBody, withdraw, bodiesEnded, remote };
