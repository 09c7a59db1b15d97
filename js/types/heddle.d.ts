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
    /** How many tasks may wait. Past it, `run` rejects with ERR_POOL_QUEUE_FULL and `map` waits. By default 1,000,000. */
    maxQueue?: number;
    /** Shown in errors, `stats()`, traces and debuggers. */
    name?: string;
    resourceLimits?: ResourceLimits;
  }

  export interface RunOptions {
    /** The parts of the arguments that are moved rather than copied. */
    transfer?: Iterable<object>;
    signal?: AbortSignal;
    /** In milliseconds, from when the task starts. */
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

  /**
   * Runs a module's exported functions on workers. Give it the module's type to have calls checked:
   * `new Pool<typeof import('./tasks.js')>(new URL('./tasks.js', import.meta.url))`.
   */
  export class Pool<Tasks = Record<string, (...args: any[]) => any>> implements AsyncDisposable {
    constructor(module: URL | string, options?: PoolOptions);
    readonly size: number;
    /** How many tasks are queued or running. A batch of `map` counts as one. */
    readonly pending: number;

    run<Name extends TaskName<Tasks>>(
      name: Name,
      ...rest: [] extends TaskArguments<Tasks[Name]>
        ? [args?: Readonly<TaskArguments<Tasks[Name]>>, options?: RunOptions]
        : [args: Readonly<TaskArguments<Tasks[Name]>>, options?: RunOptions]
    ): Promise<TaskResult<Tasks[Name]>>;

    /** Gives what `run(name, [item])` would for each item. Items are pulled only as fast as results are taken. */
    map<Name extends TaskName<Tasks, (item: never) => unknown>, Item extends ItemOf<Tasks[Name]>>(
      name: Name,
      items: Iterable<Item> | AsyncIterable<Item>,
      options?: MapOptions<Item>,
    ): AsyncGenerator<TaskResult<Tasks[Name]>, void, undefined>;

    /** Takes no more tasks, finishes those that it has, and ends its workers. */
    close(): Promise<void>;
    /** Ends its workers at once. Its tasks reject with ERR_POOL_CLOSED. */
    terminate(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
  }

  export type ItemOf<Task> = Task extends (item: infer Item) => unknown ? Item : never;

  /** The task that this pool worker is running. Anywhere else, using it throws ERR_NOT_IN_TASK. */
  export const task: {
    /** Aborted when the task is cancelled or times out. `aborted` also changes inside a loop that never yields. */
    readonly signal: AbortSignal;
    /** Has these parts of the result moved rather than copied. */
    transfer(...objects: object[]): void;
  };

  export type Shared<Value> = Value extends object ? { readonly [Key in keyof Value]: Shared<Value[Key]> } : Value;

  /** Freezes plain data once, outside every heap. The result crosses any port in constant time. */
  export function share<Value>(value: Value): Shared<Value>;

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
