interface Bindings {
  http1: {
    /**
     * A packed head (natives/net/src/http1/head.rs), nothing if more input is needed, or a fault.
     * The kind is 1 for a request, 2 for a response and 3 for trailers. Leniency is 0, 1 (relaxed) or 2 (insecure).
     */
    parseHead(
      bytes: Uint8Array,
      start: number,
      end: number,
      kind: number,
      leniency: number,
      maxSize: number,
    ): string | undefined | [code: string, reason: string, offset: number];
    /** The size on one whole line, or -1. */
    parseChunkSize(bytes: Uint8Array, start: number, end: number, isInsecure: boolean): number;
    /** Names, separated by spaces, in the order of their indexes. */
    methods: string;
    commonFields: string;
  };
}
