// Structured clone's questions about platform objects, which runtime/src/messaging/ asks by these names.

const anyContext = require('base/any-context');
const { Endpoint } = require('core/endpoint');
const { loadedHook } = require('core/hooks');
const { interfaceOf, isMarkedUncloneable } = require('core/interface');
const { MessageChannel, createPort, detachPort, endpointOf, isDetached, isMessagePort } = require('web/message-port');
const { load } = require('core/require');

/** @param {string} message @returns {never} */
function refuse(message) {
  throw new (require('base/dom-exception').DOMException)(message, 'DataCloneError');
}

/** An interface is named to the receiver by its module and its name. @param {string} id */
function ruleFor(id) {
  const [module, name] = id.split(' ');
  return /** @type {Required<import('core/interface').CloneRule>} */ (interfaceOf(load(module)[name].prototype));
}

/** @param {object} object */
function describe(object) {
  // A class's prototype has its interface's brand, but is no instance of it.
  const isPrototype = Object.getOwnPropertyDescriptor(object, 'constructor')?.value?.prototype === object;
  if (isPrototype || object === loadedHook('process')?.env) return [undefined, { ...object }];
  if (isMarkedUncloneable(object)) refuse('An object that is marked as uncloneable could not be cloned.');
  const rule = interfaceOf(object);
  if (rule?.serialize) return [`${rule.module} ${rule.name}`, rule.serialize(object)];
  if (rule?.transfer || isMessagePort(object) || object instanceof MessageChannel) {
    refuse('Object that needs transfer was found in message but not listed in transferList');
  }
  return refuse(`${rule?.name ?? 'The object'} could not be cloned.`);
}

/** @param {[string | undefined, unknown]} description */
const revive = ({ 0: id, 1: state }) => (id === undefined ? state : ruleFor(id).deserialize(state));

/** @param {object[]} list @param {number | undefined} sender the id of the port that sends */
function checkTransferList(list, sender) {
  for (let i = 0; i < list.length; i++) {
    const object = list[i];
    if (isMessagePort(object)) {
      if (isDetached(object)) refuse('MessagePort in transfer list is already detached');
      if (endpointOf(object).id === sender) refuse('Transfer list contains source port');
    } else if (!anyContext.isArrayBuffer(object)) {
      const rule = interfaceOf(object);
      if (!rule?.transfer) refuse(`The transfer list has an object that cannot be transferred, at index ${i}`);
      if (rule.canTransfer?.(object) === false)
        refuse(`The ${rule.name} in the transfer list is locked or already transferred`);
    }
  }
}

/** Returns the object's interface, unless it is a port, and then the ids of the ports behind it. @param {object} object */
function detach(object) {
  if (isMessagePort(object)) return [undefined, detachPort(object)];
  const rule = /** @type {Required<NonNullable<ReturnType<typeof interfaceOf>>>} */ (interfaceOf(object));
  return [`${rule.module} ${rule.name}`, ...rule.transfer(object).map(detachPort)];
}

/** @param {string | undefined} id @param {number[]} ports */
function receive(id, ports) {
  if (id !== undefined) return ruleFor(id).receive(ports.map((port) => createPort(new Endpoint(port))));
  return createPort(new Endpoint(ports[0]));
}

module.exports = { refuse, describe, revive, checkTransferList, detach, receive };
