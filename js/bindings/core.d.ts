/** URL, line and column (both from 1), and the source line. */
type Place = [url: string | undefined, line: number | undefined, column: number, sourceLine: string | undefined];

type ResourceLimits = import('agents/spawn').ResourceLimits;

type Definition = (require: unknown, module: { exports: any }, binding: unknown) => void;

/** What the snapshot's maker gives to js/core/. */
declare const engine: {
  extras: { getContinuationPreservedEmbedderData(): any; setContinuationPreservedEmbedderData(value: unknown): void };
  defineLazyGlobal(name: string, enumerable: boolean): void;
  /** V8's private symbols: keys that reflection never shows, and that are not inherited. */
  readonly platformBrand: unique symbol;
  readonly uncloneableMark: unique symbol;
  readonly globalLoader: unique symbol;
};

/** The native functions of every agent. */
interface CoreNatives {
  now(): number;
  identify(kind: string, name: string, url: string): void;
  /** A task begins. It exists only while a trace is written. */
  noteTask?(callback: Function): void;
  /** A built-in module begins or ends its evaluation. It exists only under a debugger or profiler. */
  noteLoading?(isBeginning: boolean): void;
  definition(id: string): Definition;
  binding(name: string): unknown;
  runMicrotasks(): void;
  post(port: number, value: unknown, label: number, transfers: object[] | undefined): number;
  listen(port: number, started: boolean): void;
  receive(port: number): [message: any] | undefined;
}

interface Bindings {
  agent: {
    version: string;
    builtinIds(): string[];
    idleTime(): number;
    /** Whether a timer, a socket or a request of its own keeps the agent alive. */
    isHeld(): boolean;
    availableCores(): number;
    exit(code: number): void;
    /** Ends the agent after the current task. */
    close(): void;
    placeOf(error: unknown): Place;
    waitOn(wait: Function, array: unknown, index: unknown, value: unknown, timeout: unknown): any;
    callCatching(action: () => void): [exception: unknown, place: Place | undefined] | undefined;
  };
  ports: {
    channel(): [number, number];
    close(port: number): void;
    closeWhenCollected(port: number, owner: object): void;
    unread(port: number): number;
    /** Whether the other end is gone, and all that it sent has been read. */
    hasEnded(port: number): boolean;
    /** The same for agents that keep each other alive while one of them is busy. */
    group(): number;
    copy<T>(value: T, transfers: object[] | undefined): T;
    markUntransferable(object: object): void;
    isUntransferable(object: object): boolean;
    joinBroadcast(name: string): number;
    broadcast(port: number, value: unknown): void;
    leaveBroadcast(port: number): void;
  };
  agents: {
    /** Gives `port` to a new agent, and returns that agent's id. */
    spawn(
      port: number,
      traits: import('core/agent-kinds').Traits,
      limits: ResourceLimits | undefined,
      environment: string[] | boolean,
      onExit: (code: number, reason: import('agents/spawn').ExitReason) => void,
    ): number;
    terminate(id: number): void;
    /** Whether only a message from this agent could make that one run again. */
    isDormant(id: number): boolean;
    /** Says whether this agent can be reached without its `Worker` object, and so must not be collected. */
    preventCollection(isReachable: boolean): void;
    /** Has the program's main agent call `markFailed` in base/uncaught. */
    failProgram(): void;
    /** Notes that a thread's parent wants a copy of what it writes to `descriptor`. */
    requestOutput(agent: number, descriptor: number): void;
    isOutputRequested(descriptor: number): boolean;
    /** Has an agent call `connect(port)` in a built-in module. With no such agent, the port closes. */
    connect(agent: number, port: number, module: string): void;
    /** With the defaults filled in. */
    effectiveLimits(wanted: ResourceLimits | undefined): ResourceLimits;
    /** Gives `connection` to the shared worker of that key. If none runs, starts one from the record on `starter`. */
    connectShared(
      key: string,
      connection: number,
      starter: number,
      limits: ResourceLimits | undefined,
      onEnd: (isOutOfMemory: boolean, id: number) => void,
    ): number;
    /** Gives up this shared worker's key. It ends once the connections made so far have arrived. */
    withdrawShared(): void;
  };
  locks: {
    /** Returns nothing for a lock that is not available, else the request and whether it is granted already. */
    request(name: string, shared: boolean, urgency: number): [id: number, granted: boolean] | undefined;
    release(id: number): void;
    query(): [name: string, shared: boolean, client: number, held: boolean][];
  };
}
