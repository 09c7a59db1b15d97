// The modules `heddle` and `heddle/serve`. URL, AbortSignal and other web names come from TypeScript's own
// "webworker" or "dom" library.

declare module 'heddle' {
  /** In MiB. */
  export interface ResourceLimits {
    maxOldGenerationSizeMb?: number;
    maxYoungGenerationSizeMb?: number;
    stackSizeMb?: number;
    maxArrayBufferSizeMb?: number;
  }

  export interface PoolOptions {
    /** How many workers run tasks, from 1 to 1024. By default, one for each available core. */
    size?: number;
    /** How many async tasks may be under way on one worker, from 1 to 10,000. By default 1. */
    concurrency?: number;
    /** Copied when the pool is made. Each worker, and each replacement, has it as `task.data`. */
    data?: unknown;
    /** How many tasks may wait. Past it, `run` rejects with ERR_POOL_QUEUE_FULL and `map` waits. By default 1,000,000. */
    maxQueue?: number;
    /** Shown in errors, `stats()`, traces and debuggers. */
    name?: string;
    resourceLimits?: ResourceLimits;
  }

  export interface CallOptions {
    signal?: AbortSignal;
    /** In milliseconds, from when the task starts. */
    timeout?: number;
  }

  export interface RunOptions extends CallOptions {
    /** The parts of the arguments that are moved rather than copied. */
    transfer?: Iterable<object>;
  }

  export interface ReduceOptions<Total, Merge> {
    /** Each worker starts from its own copy, so merging it with a total must change nothing. */
    initial: Total;
    /** Joins two totals. */
    merge: Merge | ((total: Total, other: Total) => Total | PromiseLike<Total>);
    signal?: AbortSignal;
    /** In milliseconds, for each item and each join. */
    timeout?: number;
  }

  export interface Progress {
    completed: number;
    started: number;
    /** Known for an array, a Set or a Map. */
    total: number | undefined;
  }

  export interface MapOptions<Item> {
    /** If false, results come as they are ready. */
    ordered?: boolean;
    /** Lists the parts of an item that are moved rather than copied. */
    transfer?: (item: Item) => object[];
    signal?: AbortSignal;
    /** In milliseconds, for each item. */
    timeout?: number;
    onProgress?: (progress: Progress) => void;
  }

  /** The names of a module's exported functions that fit `Shape`. */
  export type TaskName<Tasks, Shape = (...args: never) => unknown> = {
    [Name in keyof Tasks]-?: Tasks[Name] extends Shape ? Name : never;
  }[keyof Tasks] &
    string;
  export type TaskArguments<Task> = Task extends (...args: infer Arguments) => unknown ? Arguments : never;
  export type TaskResult<Task> = Task extends (...args: never) => infer Result ? Awaited<Result> : never;

  /** What a generator yields, or the items of an iterable that a function returns. */
  export type TaskYield<Task> =
    TaskResult<Task> extends AsyncIterable<infer Value> | Iterable<infer Value> ? Awaited<Value> : never;
  /** The parameters after `args` are optional, and so is `args` if the task needs none. */
  export type CallParameters<Arguments extends readonly unknown[], Options> = [] extends Arguments
    ? [args?: Readonly<Arguments>, options?: Options]
    : [args: Readonly<Arguments>, options?: Options];
  /** The last parameter of `forRange`, for a task that takes `(start, end, ...args)`. */
  export type RangeParameters<Task> = Task extends (start: number, end: number, ...args: infer Arguments) => unknown
    ? [] extends Arguments
      ? [options?: CallOptions & { args?: Readonly<Arguments> }]
      : [options: CallOptions & { args: Readonly<Arguments> }]
    : never;
  export type RangeResult<Result> = Exclude<Awaited<Result>, undefined | void>[];
  export type Items<Item> = Iterable<Item> | AsyncIterable<Item>;
  export type AnyTasks = Record<string, (...args: any[]) => any>;
  export type Sequence<Value> = Items<Value> | PromiseLike<Items<Value>>;

  /**
   * The methods that submit tasks. Each takes the name of an export, or a function that uses no variable from around it.
   */
  export interface Scheduler<Tasks = AnyTasks> {
    readonly size: number;

    run<Name extends TaskName<Tasks>>(
      name: Name,
      ...rest: CallParameters<TaskArguments<Tasks[Name]>, RunOptions>
    ): Promise<TaskResult<Tasks[Name]>>;
    run<Result>(task: () => Result, args?: readonly [], options?: RunOptions): Promise<Awaited<Result>>;
    run<Arguments extends unknown[], Result>(
      task: (...args: Arguments) => Result,
      args: readonly [...Arguments],
      options?: RunOptions,
    ): Promise<Awaited<Result>>;

    /** Gives what `run(name, [item])` would for each item. Items are pulled only as fast as results are taken. */
    map<Name extends TaskName<Tasks, (item: never) => unknown>, Item extends ItemOf<Tasks[Name]>>(
      name: Name,
      items: Items<Item>,
      options?: MapOptions<Item>,
    ): AsyncGenerator<TaskResult<Tasks[Name]>, void, undefined>;
    map<Item, Result>(
      task: (item: Item) => Result,
      items: Items<Item>,
      options?: MapOptions<Item>,
    ): AsyncGenerator<Awaited<Result>, void, undefined>;

    /** Runs the task once on every worker, and gives their results. */
    broadcast<Name extends TaskName<Tasks>>(
      name: Name,
      ...rest: CallParameters<TaskArguments<Tasks[Name]>, CallOptions>
    ): Promise<TaskResult<Tasks[Name]>[]>;
    broadcast<Result>(task: () => Result, args?: readonly [], options?: CallOptions): Promise<Awaited<Result>[]>;
    broadcast<Arguments extends unknown[], Result>(
      task: (...args: Arguments) => Result,
      args: readonly [...Arguments],
      options?: CallOptions,
    ): Promise<Awaited<Result>[]>;

    /**
     * Calls `name(start, end, ...args)` for pieces that cover `from` up to but not including `to`.
     * Gives the pieces' results in order, without any that is `undefined`.
     */
    forRange<Name extends TaskName<Tasks, (start: number, end: number, ...args: never) => unknown>>(
      name: Name,
      from: number,
      to: number,
      ...rest: RangeParameters<Tasks[Name]>
    ): Promise<RangeResult<TaskResult<Tasks[Name]>>>;
    forRange<Result>(
      task: (start: number, end: number) => Result,
      from: number,
      to: number,
      options?: CallOptions & { args?: undefined },
    ): Promise<RangeResult<Result>>;
    forRange<Arguments extends unknown[], Result>(
      task: (start: number, end: number, ...args: Arguments) => Result,
      from: number,
      to: number,
      options: CallOptions & { args: readonly [...Arguments] },
    ): Promise<RangeResult<Result>>;

    /** Each worker folds `name(total, item)` over some of the items, and `merge` joins their totals. */
    reduce<Name extends TaskName<Tasks, (total: never, item: never) => unknown>>(
      name: Name,
      items: Items<TaskArguments<Tasks[Name]>[1]>,
      options: ReduceOptions<
        TaskResult<Tasks[Name]>,
        TaskName<Tasks, (total: TaskResult<Tasks[Name]>, other: TaskResult<Tasks[Name]>) => unknown>
      >,
    ): Promise<TaskResult<Tasks[Name]>>;
    reduce<Total, Item>(
      task: (total: Total, item: Item) => Total | PromiseLike<Total>,
      items: Items<Item>,
      options: ReduceOptions<Total, TaskName<Tasks, (total: Total, other: Total) => unknown>>,
    ): Promise<Total>;

    /** Iterates a generator on a worker, which pauses while the loop is behind. Leaving the loop closes it. */
    stream<Name extends TaskName<Tasks, (...args: never) => Sequence<unknown>>>(
      name: Name,
      ...rest: CallParameters<TaskArguments<Tasks[Name]>, RunOptions>
    ): AsyncGenerator<TaskYield<Tasks[Name]>, unknown, undefined>;
    stream<Value>(
      task: () => Sequence<Value>,
      args?: readonly [],
      options?: RunOptions,
    ): AsyncGenerator<Awaited<Value>, unknown, undefined>;
    stream<Arguments extends unknown[], Value>(
      task: (...args: Arguments) => Sequence<Value>,
      args: readonly [...Arguments],
      options?: RunOptions,
    ): AsyncGenerator<Awaited<Value>, unknown, undefined>;
  }

  /**
   * Runs functions on workers. Give it its module's type to have calls by name checked:
   * `new Pool<typeof import('./tasks.js')>(new URL('./tasks.js', import.meta.url))`.
   */
  export class Pool<Tasks = AnyTasks> implements AsyncDisposable {
    constructor(module: URL | string, options?: PoolOptions);
    /** With no module, its tasks are given as functions. */
    constructor(options?: PoolOptions);
    /** How many tasks are queued or running. A batch of `map` counts as one. */
    readonly pending: number;

    /** Takes no more tasks, finishes those that it has, and ends its workers. */
    close(): Promise<void>;
    /** Ends its workers at once. Its tasks reject with ERR_POOL_CLOSED. */
    terminate(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
  }

  export interface Pool<Tasks = AnyTasks> extends Scheduler<Tasks> {}

  export type ItemOf<Task> = Task extends (item: infer Item) => unknown ? Item : never;

  /** The task that this pool worker is running. Anywhere else, using it throws ERR_NOT_IN_TASK. */
  export const task: {
    /** The pool's `data` option. It can also be read while the module loads. */
    readonly data: any;
    /** Submits subtasks to this task's own pool. To have them checked: `task.pool as Scheduler<typeof import('./tasks.js')>`. */
    readonly pool: Scheduler;
    /** Aborted when the task is cancelled or times out. `aborted` also changes inside a loop that never yields. */
    readonly signal: AbortSignal;
    /** Has these parts of the result, or of the next value that a generator yields, moved rather than copied. */
    transfer(...objects: object[]): void;
  };

  export type Shared<Value> = Value extends ArrayBuffer | ArrayBufferView | Date
    ? Readonly<Value>
    : Value extends ReadonlyMap<infer Key, infer Item>
      ? ReadonlyMap<Shared<Key>, Shared<Item>>
      : Value extends ReadonlySet<infer Item>
        ? ReadonlySet<Shared<Item>>
        : Value extends object
          ? { readonly [Key in keyof Value]: Shared<Value[Key]> }
          : Value;

  export type Unshared<Value> =
    Value extends Readonly<ArrayBuffer | ArrayBufferView | Date>
      ? { -readonly [Key in keyof Value]: Value[Key] }
      : Value extends ReadonlyMap<infer Key, infer Item>
        ? Map<Unshared<Key>, Unshared<Item>>
        : Value extends ReadonlySet<infer Item>
          ? Set<Unshared<Item>>
          : Value extends object
            ? { -readonly [Key in keyof Value]: Unshared<Value[Key]> }
            : Value;

  /** Freezes plain data once, outside every heap. The result crosses any port in constant time. */
  export function share<Value>(value: Value): Shared<Value>;

  /** A deep, writable copy of a shared value, or of data that has shared parts. */
  export function unshare<Value>(value: Value): Unshared<Value>;

  export interface SharedMapOptions {
    /** Makes it a cache of this size, which evicts. Without it, a full map throws ERR_SHARED_MAP_FULL. */
    maxBytes?: number;
    /** Milliseconds that an entry lasts. `set` and `update` start them again, and `add` does not. */
    ttl?: number;
    /** All in the process who give this name get the same map, which is never freed. */
    name?: string;
  }

  /** A map that all agents read and write at once. Values are structured clones. It crosses any port in constant time. */
  export class SharedMap<Key extends string | number = string | number, Value = any> {
    constructor(options?: SharedMapOptions);
    readonly size: number;
    /** A new copy of the value. */
    get(key: Key): Value | undefined;
    set(key: Key, value: Value): this;
    has(key: Key): boolean;
    delete(key: Key): boolean;
    clear(): void;
    /** Atomic. Adds `amount`, by default 1, to the key's number or to 0, and returns the sum. */
    add(key: Key, amount?: number): number;
    /** Atomic. Stores and returns what `change` returns. It runs again if another agent writes the key meanwhile. */
    update(key: Key, change: (old: Value | undefined) => Value): Value;
    getOrInsert(key: Key, value: Value): Value;
    /** Several agents may compute at once. All get the value of the first to finish. */
    getOrInsertComputed(key: Key, compute: (key: Key) => Value): Value;
    /** A loop has the keys that were there when it began and still are, in the order of their insertion. */
    keys(): MapIterator<Key>;
    values(): MapIterator<Value>;
    entries(): MapIterator<[Key, Value]>;
    forEach(callback: (value: Value, key: Key, map: this) => void, thisArg?: unknown): void;
    [Symbol.iterator](): MapIterator<[Key, Value]>;
  }

  /** Times are in milliseconds, and sizes in bytes. */
  export interface AgentStats {
    id: number;
    kind: 'main' | 'dedicated' | 'shared' | 'service' | 'thread' | 'pool' | 'embedded' | 'starting';
    name: string;
    url: string;
    uptime: number;
    cpu: number;
    /** As of the agent's last collection or sleep. */
    heap: { used: number; total: number; limit: number; external: number };
    /** `utilization` is from 0 to 1. `lag` is how long the current turn has taken so far. */
    loop: { utilization: number; idle: number; lag: number };
    /** Unread messages, and unfinished jobs on the I/O pool. */
    queues: { messages: number; io: number };
  }

  /** Answers at once, even about an agent that is stuck. */
  export function stats(): {
    agents: AgentStats[];
    /** The jobs that wait for an I/O thread. */
    io: { backlog: number };
    /** The process's messages that went whole through V8's serializer, which is the slow way. */
    messages: { serialized: number };
    /** The workers that began in an isolate which an earlier one left. */
    isolates: { reused: number };
  };
}

declare module 'heddle/serve' {
  /** Accepts a WebSocket. It opens once the handler has returned `response`. `protocol` is one that the client offered. */
  export function upgradeWebSocket(
    request: Request,
    options?: { protocol?: string },
  ): { socket: WebSocket; response: Response };

  /** The client's end of the connection, until the request is answered or the client goes. */
  export function remoteAddress(request: Request): { address: string; port: number } | undefined;
}
