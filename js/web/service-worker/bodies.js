// Bodies between a client and its service worker. One that streams is pulled a chunk at a time, which is its
// backpressure.

const { Body, asBytes, isFeed } = require('web/fetch/body');

/** @typedef {import('web/service-worker/connection').Connection} Connection */
/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */
/**
 * The content itself, or the number under which the other agent offers it.
 * @typedef {null | string | Uint8Array | number} SentBody
 */
/** @typedef {{ feed: BodyFeed, wasRead: boolean, ended: PromiseWithResolvers<void> }} Offer */

/** @type {WeakMap<Connection, Map<number, Offer>>} */
const offersByConnection = new WeakMap();
let lastOffer = 0;

/** @param {Connection} connection */
function offersOf(connection) {
  let offers = offersByConnection.get(connection);
  if (offers === undefined) {
    offersByConnection.set(connection, (offers = new Map()));
    connection.onEnd.push(() => {
      for (const id of offersOf(connection).keys()) remote.cancel(connection, id);
    });
  }
  return offers;
}

/** Ends an offer. @param {Connection} connection @param {number} id */
function withdraw(connection, id) {
  const offer = offersOf(connection).get(id);
  offersOf(connection).delete(id);
  offer?.ended.resolve();
  return offer;
}

/** @param {Connection} connection @param {import('web/fetch/body').BodySource | null} source @returns {SentBody} */
function sendBody(connection, source) {
  if (source === null || typeof source === 'string') return source;
  // A view would take its whole buffer along.
  if (!isFeed(source)) return asBytes(source, false);
  offersOf(connection).set(++lastOffer, { feed: source, wasRead: false, ended: Promise.withResolvers() });
  return lastOffer;
}

/**
 * A body that is dropped unread must not hold its source in the other agent.
 * @type {FinalizationRegistry<() => void>}
 */
let abandoned;

/** @param {Connection} connection @param {number} id */
const canceller = (connection, id) => () => connection.tell('bodies', 'cancel', [id]);

/** @param {Connection} connection @param {SentBody} sent */
function receiveBody(connection, sent) {
  if (typeof sent !== 'number') return sent === null ? null : new Body(sent);
  const cancel = canceller(connection, sent);
  const feed = { read: () => connection.call('bodies', 'read', sent), cancel };
  (abandoned ??= new FinalizationRegistry((release) => release())).register(feed, cancel);
  return new Body(feed);
}

/** Resolves when all that is on offer now has been read or cancelled. @param {Connection} connection */
const bodiesEnded = (connection) => Promise.all([...offersOf(connection).values()].map((offer) => offer.ended.promise));

const remote = {
  /** @param {Connection} connection @param {number} id */
  async read(connection, id) {
    const offer = offersOf(connection).get(id);
    if (offer === undefined) throw new TypeError('The body is no longer available');
    offer.wasRead = true;
    let chunk = null;
    try {
      chunk = await offer.feed.read();
    } finally {
      if (chunk === null) withdraw(connection, id);
    }
    return chunk && new Uint8Array(chunk);
  },

  /** @param {Connection} connection @param {number} id */
  cancel(connection, id) {
    withdraw(connection, id)?.feed.cancel(undefined);
  },

  /** Its answer shows that all earlier messages from this agent have arrived. */
  flush() {},
};

module.exports = { sendBody, receiveBody, withdraw, bodiesEnded, remote };
