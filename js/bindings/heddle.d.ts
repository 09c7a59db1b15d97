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
    /** Starts a worker for each start record, and returns the owner's handle. */
    create(number: number, launcher: Resource, records: object[]): Resource;
    /** Returns the settings of a task that is cancellable. */
    submit(
      pool: Resource,
      id: number,
      timeout: number | undefined,
      message: { name: string; args: unknown[] },
      transfers: object[] | undefined,
      isCancellable: boolean,
    ): Resource | undefined;
    createDraft(): Resource;
    /** Copies an item, and returns how many bytes it takes. */
    addToDraft(draft: Resource, item: unknown, transfers: object[] | undefined): number;
    /** Moves consecutive items that a batch's workers handed back into a draft. */
    takeBack(draft: Resource, settings: Resource, id: number, count: number): void;
    /** Queues a task for each item, empties the draft, and returns the batch's settings. */
    submitDraft(pool: Resource, id: number, timeout: number | undefined, name: string, draft: Resource): Resource;
    cancel(pool: Resource, id: number, settings: Resource): void;
    terminate(pool: Resource): void;
    stopReplacing(pool: Resource): void;
    /** Once it has been collected, `onUnreachable` is called. */
    createSentinel(pool: number): Resource;

    /** A task's flags: it is an item of a map, it has a timeout, this worker has no more of its batch. */
    IS_ITEM: number;
    IS_TIMED: number;
    IS_LAST: number;
    /** In place of the others: the item is not to be run, and `take` has kept its message for the owner. */
    IS_HANDED_BACK: number;
    /** Has every worker hand back what is left of the batch of the item which was taken last. */
    handBackRest(member: Resource): void;
    join(pool: number, slot: number): Resource;
    /** Returns the next task's message, and writes its id and flags. With none the id is 0, and `work` is called when there is one. */
    take(member: Resource, out: Float64Array): any;
    /** The function that the item which was taken last is for. */
    taskName(member: Resource): string;
    isAborted(member: Resource, id: number): boolean;
    stopClock(member: Resource): void;
    /** Whether the current agent matters to anyone but its creator. */
    isReachable(): boolean;
  };
  share: {
    readText(memory: ArrayBufferView, byteOffset: number, length: number, isWide: boolean): string;
    writeText(memory: ArrayBufferView, byteOffset: number, length: number, isWide: boolean, text: string): void;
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
