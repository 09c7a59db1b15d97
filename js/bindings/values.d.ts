type ValueKind =
  | 'primitive'
  | 'Object'
  | 'Proxy'
  | 'Array'
  | 'Function'
  | 'TypedArray'
  | 'Error'
  | 'Map'
  | 'Set'
  | 'Date'
  | 'RegExp'
  | 'Promise'
  | 'ArrayBuffer'
  | 'SharedArrayBuffer'
  | 'DataView'
  | 'WeakMap'
  | 'WeakSet'
  | 'WeakRef'
  | 'MapIterator'
  | 'SetIterator'
  | 'Generator'
  | 'Arguments'
  | 'Module'
  | 'Number'
  | 'String'
  | 'Boolean'
  | 'BigInt'
  | 'Symbol'
  | 'External';

interface Bindings {
  /** What only the engine knows about a value. None of these runs a script. */
  values: {
    kinds: ValueKind[];
    /** An index into `kinds`. */
    kindIndex(value: unknown): number;
    isProxy(value: unknown): boolean;
    /** Own properties of any kind that are not indices, or -1 if the engine would have to count them. */
    namedPropertyCount(object: object): number;
    constructorName(object: object): string;
    /** Own keys that are not array indices. */
    namedKeys(object: object, includeHidden: boolean): (string | symbol)[];
    /** With `paired`, keys and values alternate. */
    previewEntries(collection: object): [entries: unknown[] | undefined, paired: boolean];
    promiseState(promise: object): [state: 'pending' | 'fulfilled' | 'rejected', result: unknown];
    /** The innermost frames of the stack, starting with the caller. */
    callSites(
      count: number,
    ): [name: string, script: string, scriptId: number, line: number, column: number, source: string][];
    proxyParts(proxy: object): [target: object | null, handler: object];
  };
}
