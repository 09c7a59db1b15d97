interface Bindings {
  launcher: {
    /** What a pool starts its workers with. */
    create(limits: ResourceLimits | undefined): Resource;
  };
  pool: {
    /** A task's id is its batch's number times this, plus its place in the batch. */
    LARGEST_BATCH: number;
    /** The number by which a pool's workers find it. */
    nextNumber(): number;
    /** Starts a worker for each start record, and returns the owner's handle, which is a submitter. */
    create(number: number, launcher: Resource, records: object[], data: unknown): Resource;
    /** Returns the settings of a task that is cancellable. */
    submit(
      submitter: Resource,
      id: number,
      timeout: number | undefined,
      message: object,
      transfers: object[] | undefined,
      isCancellable: boolean,
    ): Resource | undefined;
    /** Queues the same task for each slot, or for any worker where that is `undefined`. Returns the batch's settings. */
    submitCopies(
      submitter: Resource,
      id: number,
      timeout: number | undefined,
      message: object,
      slots: (number | undefined)[],
    ): Resource;
    nextSubtaskId(submitter: Resource): number;
    /** What the items of one `map` or `reduce` are for. */
    createJob(description: object): Resource;
    jobNumber(job: Resource): number;
    /** Has `forget` called in the workers that follow it. */
    endJob(job: Resource): void;
    createDraft(): Resource;
    /** Copies an item, and returns how many bytes it takes. */
    addToDraft(draft: Resource, item: unknown, transfers: object[] | undefined): number;
    /** Moves consecutive items that a batch's workers handed back into a draft. */
    takeBack(draft: Resource, settings: Resource, id: number, count: number): void;
    /** Queues a task for each item, empties the draft, and returns the batch's settings. */
    submitDraft(submitter: Resource, id: number, timeout: number | undefined, job: Resource, draft: Resource): Resource;
    cancel(submitter: Resource, id: number, settings: Resource): void;
    /** Has `onDemand` called in the worker that runs this task. */
    demand(submitter: Resource, id: number, wantsMore: boolean): void;
    terminate(pool: Resource): void;
    stopReplacing(pool: Resource): void;
    /** Once it has been collected, `onUnreachable` is called. */
    createSentinel(pool: number): Resource;

    /** A task's flags: a task submitted it, it has a timeout, this worker has no more of its batch. */
    IS_SUBTASK: number;
    IS_TIMED: number;
    IS_LAST: number;
    /** The item is not to be run, and `take` has kept its message for its submitter. */
    IS_HANDED_BACK: number;
    /**
     * In place of a task, `take` has given a reply about a subtask: a kind, in the job's cell, and its value. With
     * IS_TIMED its time is up, and with IS_LOST the value is the exit code of its worker.
     */
    IS_REPLY: number;
    IS_LOST: number;
    IS_TRACING: boolean;
    /** Returns the worker's handle. */
    attach(pool: number, slot: number): Resource;
    readData(member: Resource): unknown;
    /** From now on the worker is replaced when it ends. */
    join(member: Resource): void;
    /**
     * Returns the next task's message. `cells` has the id of a task that has ended, or 0, and the worker's room. It is
     * given the next task's id, flags and job number. With no task the id is 0, and `work` is called when there is one.
     */
    take(member: Resource, cells: Float64Array): any;
    /** In the rest, `id` is of a task that this worker has taken and not ended. */
    end(member: Resource, id: number): void;
    /** A new copy of the description of an item's job. */
    readJob(member: Resource, id: number): any;
    followJob(member: Resource, id: number): void;
    /** Has every worker hand back what is left of this item's batch. */
    handBackRest(member: Resource, id: number): void;
    isAborted(member: Resource, id: number): boolean;
    stopClock(member: Resource, id: number): void;
    createSubmitter(member: Resource, id: number): Resource;
    /** Sends to the worker that submitted this subtask. Returns how many bytes the value takes. */
    reply(member: Resource, id: number, kind: number, value: unknown, transfers: object[] | undefined): number;
    /** Begins a slice. An id other than 0 ends the arrow from where that task was submitted. */
    traceTask(member: Resource, id: number, name: string): void;
    /** Whether the current agent matters to anyone but its creator. */
    isReachable(): boolean;
  };
  share: {
    /** The private keys of a shared object's memory and slot. */
    readonly memoryMark: symbol;
    readonly slotMark: symbol;
    setUp(
      parts: Record<
        | 'arrayHandler'
        | 'objectHandler'
        | 'mapPrototype'
        | 'setPrototype'
        | 'datePrototype'
        | 'preventExtensions'
        | 'weakMap',
        object
      >,
    ): void;
    /** The value's slot, or nothing if it is not plain. */
    write(value: unknown, allocate: (bytes: number) => Int32Array): number | undefined;
    /** The handle that this agent has for those words, which is `memory` if it had none. */
    adopt<Memory>(memory: Memory, words: Int32Array): Memory;
    read(memory: object, words: Int32Array, slot: number): any;
    readAll(memory: object, words: Int32Array, index: number, count: number): any[];
    find(memory: object, words: Int32Array, table: number, key: unknown, keySlot?: number): number | undefined;
    /** Gives `memory` for a key that is absent. */
    lookUp(memory: object, words: Int32Array, table: number, key: unknown, keySlot?: number): any;
  };
  sharedMap: {
    open(name: string | undefined, maxBytes: number | undefined, ttl: number | undefined): Resource;
    /** A buffer that keeps the map alive, and from which any agent gets a handle with `redeem`. */
    makeToken(map: Resource): SharedArrayBuffer;
    redeem(token: SharedArrayBuffer): Resource;
    get(map: Resource, key: unknown, absent: unknown): any;
    /** As `get`, but does not keep the entry from eviction. */
    peek(map: Resource, key: unknown, absent: unknown): any;
    has(map: Resource, key: unknown): boolean;
    set(map: Resource, key: unknown, value: unknown): void;
    /** Returns whether the key was absent, and so was set. */
    insert(map: Resource, key: unknown, value: unknown): boolean;
    add(map: Resource, key: unknown, amount: number): number;
    /** One attempt. Returns the new value, or `conflict` if another writer came between. */
    update(map: Resource, key: unknown, change: (old: any) => unknown, conflict: symbol): any;
    delete(map: Resource, key: unknown): boolean;
    clear(map: Resource): void;
    size(map: Resource): number;
    openCursor(map: Resource): Resource;
    /** Some of the keys that the map had when the cursor was opened. None at the end. */
    nextKeys(cursor: Resource): (string | number)[];
  };
  stats: {
    /** Times are in milliseconds. */
    listAgents(): ({ id: number; heap: Record<'used' | 'total' | 'limit' | 'external', number> } & Record<
      'kind' | 'name' | 'url',
      string
    > &
      Record<'uptime' | 'cpu' | 'idle' | 'lag' | 'messages' | 'requests', number>)[];
    ioBacklog(): number;
    serializedMessages(): number;
    reusedIsolates(): number;
  };
}
