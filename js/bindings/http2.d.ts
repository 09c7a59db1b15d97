/** In a header block, each name and each value ends with a line feed. A space before a name means "never index". */
interface Bindings {
  http2: {
    /** `settings` is the payload of the first SETTINGS frame, and `limits` what h2 enforces. */
    open(isServer: boolean, settings: Uint8Array, limits: object, streamsAtFirst: number): Resource;
    /** Frees the session. Any later call with it throws. */
    close(session: Resource): void;
    /** Takes input. Gives four numbers for each event, the events' header blocks and bytes, and the output. */
    exchange(session: Resource, input: Uint8Array): [number[], string, Uint8Array | undefined, Uint8Array | undefined];
    /** For SETTINGS, PING, GOAWAY, ALTSVC and ORIGIN. */
    sendFrame(session: Resource, type: number, id: number, payload: Uint8Array): void;
    /** The size of the connection's window, including what streams have not released. */
    setWindow(session: Resource, size: number): void;
    /** Gives the new stream, or 0 if h2 refuses the request. */
    request(session: Resource, block: string, ends: boolean): number;
    push(session: Resource, parent: number, block: string): number;
    /** A response, an interim response or trailers. False if h2 refuses. */
    sendHeaders(session: Resource, id: number, block: string, ends: boolean): boolean;
    sendData(session: Resource, id: number, data: Uint8Array, ends: boolean): boolean;
    /** Lets the peer send `count` more bytes. */
    release(session: Resource, id: number, count: number): void;
    /** Drops a stream. With a code, resets it first. */
    forget(session: Resource, id: number, code: number | undefined): void;
  };
}
