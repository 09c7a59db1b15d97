// Signals that carry a priority: https://wicg.github.io/scheduling-apis/#sec-controlling-tasks

const { Event, defineEventHandler, fireEvent, tableOf } = require('core/events');
const { AbortController, AbortSignal, createSignal, followSignals, toSignal } = require('web/abort');
const { INTERNAL, defineInterface, isObject, requireArguments, toDictionary, toEnum, toSequence } = require('base/idl');

/** @typedef {'user-blocking' | 'user-visible' | 'background'} Priority */
/** @type {readonly Priority[]} */
const PRIORITIES = ['user-blocking', 'user-visible', 'background'];

/** @param {unknown} value */
const toPriority = (value = 'user-visible') => toEnum(value, PRIORITIES, 'The priority');

/** The priority that a controller's signal shares with all that follow it. */
class PrioritySource {
  isChanging = false;
  /** The queued tasks that have this priority. @type {Set<{ rerank(): void }>} */
  tasks = new Set();
  /** Those with a listener, and their ages. The rest can be collected. @type {Map<TaskSignal, number>} */
  observed = new Map();

  /** @param {Priority} priority */
  constructor(priority) {
    this.priority = priority;
  }

  /** @param {Priority} priority */
  change(priority) {
    if (this.isChanging) {
      throw new (require('base/dom-exception').DOMException)(
        'The priority is being changed already',
        'NotAllowedError',
      );
    }
    const previousPriority = this.priority;
    if (priority === previousPriority) return;
    this.isChanging = true;
    this.priority = priority;
    for (const task of this.tasks) task.rerank();
    for (const [signal] of [...this.observed].sort((a, b) => a[1] - b[1])) {
      fireEvent(signal, new TaskPriorityChangeEvent('prioritychange', { previousPriority }));
    }
    this.isChanging = false;
  }
}

/** Undefined for anything but a TaskSignal. @type {(value: unknown) => PrioritySource | undefined} */
let prioritySourceOf;
/** @type {(signal: TaskSignal, source: PrioritySource) => TaskSignal} */
let followPriority;
let signalsMade = 0;

class TaskSignal extends AbortSignal {
  /** @type {PrioritySource | undefined} */
  #source;

  static {
    prioritySourceOf = (value) => (isObject(value) && #source in value ? value.#source : undefined);
    followPriority = (signal, source) => {
      const age = signalsMade++;
      const listeners = tableOf(signal);
      const { onChange } = listeners;
      signal.#source = source;
      listeners.onChange = (type, added) => {
        onChange?.(type, added);
        if (listeners.of('prioritychange').length > 0) source.observed.set(signal, age);
        else source.observed.delete(signal);
      };
      return signal;
    };
  }

  /** @param {Iterable<InstanceType<typeof AbortSignal>>} signals @param {unknown} [init] */
  static any(signals, init = undefined) {
    const sources = toSequence(signals, toSignal, 'The list of signals');
    const { priority } = toDictionary(init, 'The signal options');
    const source = prioritySourceOf(priority) ?? new PrioritySource(toPriority(priority));
    const signal = createSignal(TaskSignal);
    followSignals(signal, sources);
    return followPriority(signal, source);
  }

  get priority() {
    return this.#source?.priority;
  }
}
defineEventHandler(TaskSignal.prototype, 'prioritychange');
defineInterface(TaskSignal);

class TaskController extends AbortController {
  #source;

  /** @param {unknown} [init] */
  constructor(init = undefined) {
    const source = new PrioritySource(toPriority(toDictionary(init, 'The controller options').priority));
    super(INTERNAL, followPriority(createSignal(TaskSignal), source));
    this.#source = source;
  }

  /** @param {Priority} priority */
  setPriority(priority) {
    this.#source.change(toPriority(`${priority}`));
  }
}
defineInterface(TaskController);

class TaskPriorityChangeEvent extends Event {
  #previousPriority;

  /** @param {string} type @param {any} init */
  constructor(type, init) {
    requireArguments(arguments.length, 2, 'TaskPriorityChangeEvent');
    super(type, init);
    this.#previousPriority = toEnum(init?.previousPriority, PRIORITIES, 'previousPriority');
  }

  get previousPriority() {
    return this.#previousPriority;
  }
}
defineInterface(TaskPriorityChangeEvent);

module.exports = { PRIORITIES, TaskController, TaskPriorityChangeEvent, TaskSignal, prioritySourceOf, toPriority };
