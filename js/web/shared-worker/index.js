// https://html.spec.whatwg.org/multipage/workers.html#shared-workers-and-the-sharedworker-interface
// Unlike in HTML, any agent can be an owner, since there are no other tabs to be one.
//
// Each connection has a channel of the runtime's own beside the script's: it carries the script's port there, and the
// news of a failure back.

const { toLimitList } = require('agents/spawn');
const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { EventTarget, defineEventHandler } = require('core/events');
const { defineInterface, requireArguments } = require('core/interface');
const { MessageChannel } = require('web/message-port');
const { isObject } = require('base/idl');
const { readWorkerArguments } = require('web/worker/scripts');

class SharedWorker extends EventTarget {
  #port;

  /** @param {unknown} url @param {unknown} [options] or just the name */
  constructor(url, options = undefined) {
    requireArguments(arguments.length, 1, 'SharedWorker');
    super();
    const named = options == null || isObject(options) ? options : { name: options };
    const { record, resourceLimits, credentials = 'same-origin' } = readWorkerArguments('shared', url, named);
    const limits = toLimitList(resourceLimits);
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;

    const [connection, far] = Endpoint.pair();
    connection.onControl = (news) => require('base/uncaught').reportFromWorker(this, news);
    connection.listen();
    const settings = `${record.format} ${credentials}`;
    connection.post({ port: port2, settings }, [port2]);
    const [starter, inside] = Endpoint.pair();
    starter.post({
      ...record,
      argv: agent.argv,
      execArgv: agent.execArgv,
      bootstrap: 'web/shared-worker/scope',
      data: settings,
    });
    starter.close();
    binding('agents').connectShared(
      JSON.stringify([record.url, record.name]),
      far.detach(),
      inside.detach(),
      limits,
      () => {
        require('base/uncaught').reportOutOfMemory(this, record);
      },
    );
  }

  get port() {
    return this.#port;
  }
}
defineEventHandler(SharedWorker.prototype, 'error');
defineInterface(SharedWorker);

module.exports = { SharedWorker };
