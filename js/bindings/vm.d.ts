/**
 * `id` comes back when the code calls `import()`. A context is named by its global object, and is the agent's own by
 * default. `cachedData` is used only if it was made with the same `subject`.
 */
type VmSource = [
  text: string,
  filename: string,
  lineOffset: number,
  columnOffset: number,
  id?: symbol,
  global?: object,
  cachedData?: ArrayBufferView,
  subject?: string,
];

interface Bindings {
  vm: {
    /** Returns its global object. */
    createContext(sandbox: object | undefined, strings: boolean, wasm: boolean, hasOwnQueue: boolean): object;
    runMicrotasks(global: object): void;
    watch<T>(action: () => T, timeout: number | undefined, breakOnSigint: boolean): T;
    compileScript(...source: VmSource): { isRejected: boolean; sourceMapURL: string | undefined };
    compileFunction(
      ...source: [...VmSource, parameters?: string[], scopes?: object[]]
    ): [Function, isRejected: boolean];
    runScript(script: object, global?: object, displayErrors?: boolean): unknown;
    createCodeCache(compiled: object, subject: string): Uint8Array<ArrayBuffer>;
    compileModule(...source: VmSource): [module: object, isRejected: boolean];
    createSynthetic(identifier: string, names: string[], global?: object): object;
    /** Attributes are keys, each followed by its value. */
    moduleRequests(module: object): [specifier: string, attributes: string[]][];
    moduleStatus(module: object): number;
    moduleError(module: object): unknown;
    moduleNamespace(module: object): object;
    hasAsyncGraph(module: object): boolean;
    hasTopLevelAwait(module: object): boolean;
    instantiate(module: object, global?: object): void;
    evaluate(module: object, global?: object): Promise<unknown>;
    follow(promise: Promise<unknown>, global: object): Promise<unknown>;
    setExport(module: object, name: string, value: unknown): void;
    /** The name of a function's script, and the line and column of its parameters, from 0. */
    functionOrigin(fn: Function): [script: string | undefined, line: number | undefined, column: number | undefined];
    /** What the function with this text and origin captures, and where the user wrote it, if the script was loaded here. */
    examineFunction(
      text: string,
      script: string,
      line: number,
      column: number,
    ): [captured: [name: string, isFromHeddle: boolean][], line: number, column: number] | undefined;
    /** What the first function with this text in `code` captures. */
    capturedWithin(code: string, text: string): [name: string, isFromHeddle: boolean][];
  };
}
