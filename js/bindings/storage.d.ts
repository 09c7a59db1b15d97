/** The URL has no fragment, and `headers` are names and combined values in turn. */
type CacheQuery = [url: string, headers: string[], ignoreSearch: boolean, ignoreVary: boolean];
type CacheEntry = [request: CacheQuery, vary: string[], record: string, body: ArrayBufferLike | undefined];

/** Buffers that pass through these functions are shared between agents, and must never change. */
interface Bindings {
  storage: {
    /** For an ArrayBuffer, a SharedArrayBuffer on the same memory, and the other way round. */
    twin(buffer: ArrayBufferLike): ArrayBufferLike;
    addObjectUrl(url: string, buffer: ArrayBufferLike, offset: number, length: number, type: string): void;
    findObjectUrl(url: string): [buffer: ArrayBuffer, offset: number, length: number, type: string] | undefined;
    revokeObjectUrl(url: string): void;
    /** The id of the agent that runs the life cycle of service workers. The first candidate becomes it. */
    registrar(candidate?: number): number | undefined;
    publishRegistrations(json: string): void;
    /** Empty until something has been published. */
    registrations(): string;
    /** One Int32, which counts publications. */
    registrationsVersion(): SharedArrayBuffer;
  };
  caches: {
    quota: number;
    names(): string[];
    open(name: string, create: boolean): Resource | undefined;
    deleteCache(name: string): boolean;
    /** Without a cache it searches them all, and without a query it finds everything. */
    find(
      cache: Resource | undefined,
      query: CacheQuery | undefined,
      limit: number,
    ): [record: string, body: ArrayBuffer | undefined][];
    put(cache: Resource, entries: CacheEntry[]): 'InvalidStateError' | 'QuotaExceededError' | undefined;
    deleteEntries(cache: Resource, query: CacheQuery): boolean;
  };
}
