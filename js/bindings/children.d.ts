/**
 * Without `environment` the child gets this agent's. Each of `descriptors` becomes the child's of that index:
 * -1 is none, and for `run` -2 is a new pipe.
 */
type ChildCommand = [
  file: string,
  argv: string[],
  environment: string[] | undefined,
  directory: string | undefined,
  descriptors: number[],
  isDetached: boolean,
  uid: number | undefined,
  gid: number | undefined,
];

/** A name without its dashes, and a value or ''. */
type AgentFlag = [name: string, value: string];

interface Bindings {
  /** Failures are negative errnos. A `signal` of 0 is none. */
  children: {
    /** Returns the process's id. It does not hold the loop. */
    spawn(...args: [...ChildCommand, onExit: (code: number, signal: number) => void]): number;
    run(
      ...args: [...ChildCommand, input: ArrayBufferView | undefined, timeout: number, maxBytes: number, signal: number]
    ): [errno: number, pid?: number, code?: number, signal?: number, outputs?: (Uint8Array | undefined)[]];
    isInheritedSocket(fd: number): boolean;
    kill(pid: number, signal: number): number;
  };
  envFile: {
    parse(text: string): [name: string, value: string][];
    read(path: Uint8Array): [name: string, value: string][];
  };
  flags: { forThread(execArgv: string[], nodeOptions: string): AgentFlag[]; allowedInEnvironment(): string[] };
}
