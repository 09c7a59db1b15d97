/** What a failed system call throws. */
interface SystemError extends Error {
  errno: number;
  code: string;
  syscall: string;
  path?: string;
  dest?: string;
}

type WatchEventKind = 'change' | 'rename' | 'gone' | 'overflow';

interface Bindings {
  errno: { list(): [number: number, code: string, description: string][] };
  heapSnapshot: { take(): ArrayBuffer };
  os: {
    availableCores(): number;
    names(): [system: string, host: string, release: string, version: string, machine: string];
    user(): [uid: number, gid: number, name: string, home: string, shell: string];
    addresses(): [
      name: string,
      address: string,
      mask: string,
      prefix: number,
      mac: string,
      isLoopback: boolean,
      scope?: number,
    ][];
    priority(pid: number): number;
    setPriority(pid: number, priority: number): void;
  };
  process: {
    fact(name: 'groups'): number[];
    fact(name: 'uid' | 'euid' | 'gid' | 'egid' | 'memoryLimit'): number;
    fact(name: 'glibc'): string;
    userId(name: string): number | undefined;
    userName(id: number): string | undefined;
    groupId(name: string): number | undefined;
    setuid(id: number): void;
    seteuid(id: number): void;
    setgid(id: number): void;
    setegid(id: number): void;
    setgroups(ids: number[]): void;
    initgroups(user: string, extraGroup: number): void;
    /** Each variable is `NAME=value`. */
    execve(path: string, args: string[], environment: string[]): never;
    status(field: string): string;
    title(): string;
    setTitle(title: string): void;
    cwd(): string;
    chdir(path: string): void;
    setUmask(mask: number): number;
    /** The monotonic clock, in nanoseconds. */
    clock(): bigint;
    uptime(): number;
    usage(ofThread: boolean, everything: false): [user: number, system: number];
    usage(ofThread: boolean, everything: true): Record<string, number>;
    residentBytes(): number;
    heapStatistics(everything: false): [total: number, used: number, external: number];
    heapStatistics(everything: true): Record<string, number>;
    heapSpaces(): [name: string, size: number, used: number, available: number, physical: number][];
    abort(): never;
  };
  processObject: {
    /** With `env`, and with properties that are made on first use. */
    process: { env: object };
  };
  serializer: {
    serialize(value: unknown, bufferPrototype: object): Uint8Array<ArrayBuffer>;
    deserialize(bytes: ArrayBufferView, bufferPrototype: object): unknown;
  };
  signals: {
    numbers: Record<string, number>;
    listen(signal: number, deliver: (signal: number) => void): void;
    unlisten(signal: number): void;
    /** After it has come once, the signal has its default action, until the next `listen`. */
    catchOnlyOnce(signal: number): void;
    kill(pid: number, signal: number): void;
  };
  stdio: { write(fd: number, data: string | ArrayBufferView): void; hasColors(fd: number): boolean };
  terminal: {
    isTerminal(fd: number): boolean;
    windowSize(fd: number): [columns: number, rows: number] | undefined;
    /** Lets the user edit one line. Tab completes `names`. */
    readLine(
      prompt: string,
      historyPath: string,
      names: string[],
      callback: (error: Error | null, result: ['line' | 'interrupt' | 'end', string]) => void,
    ): void;
    setRawMode(fd: number, isRaw: boolean): void;
    /** False for a plain file, which cannot be polled. */
    watchInput(fd: number, onReady: () => void): boolean;
    unwatchInput(fd: number): void;
  };
  watch: {
    add(
      path: Uint8Array,
      deliver: (id: number, kind: WatchEventKind, name: Uint8Array | undefined, isFolder: boolean) => void,
    ): number;
    remove(id: number): void;
  };
}
