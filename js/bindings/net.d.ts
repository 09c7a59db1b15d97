/** Blocked, connecting, TLS, sending, waiting and receiving, in milliseconds; then bytes sent and received; then the HTTP version times ten. */
type NetTimings = [number, number, number, number, number, number, number, number, number?];

/** A whole body (a string if it is short and ASCII), or a handle for `read`. */
type ArrivedBody = string | Uint8Array | Resource;

/** A whole body, or a pipe. */
type OutgoingBody = string | Uint8Array | Resource | null;

/** Header blocks have a line "name:value" for each header. Those from Rust also start with a line feed. */
interface Bindings {
  net: {
    /**
     * Returns a task. Only a request with a pool of its own is timed, and waits for its body. Its callback also gets
     * each attempt that left and is repeated, with status 0, and the socket of a body that is still arriving.
     */
    request(
      body: OutgoingBody,
      method: string,
      url: string,
      headers: string,
      pool: Resource | undefined,
      callback: (
        error: Error | undefined,
        timings: NetTimings | undefined,
        status: number,
        statusText: string,
        headers: string,
        body: ArrivedBody,
        socket: Resource | undefined,
      ) => void,
      skipsVerification: boolean,
      discardsBody?: boolean,
    ): number;
    /** From now on the pool's requests have k6's dialect: see natives/net/src/client/. */
    speakAsK6(pool: Resource): void;
    /** Whether this agent's NODE_TLS_REJECT_UNAUTHORIZED is 0. */
    isVerificationOff(): boolean;
    /** Gives the timings so far, unless the request is untimed or its callback is already due. */
    cancelRequest(task: number, pool: Resource | undefined): NetTimings | undefined;
    /** The bytes sent and received that no timings have included. */
    takeByteCounts(socket: Resource): [number, number];
    /** For the whole process: the module whose `defaultSession` serves requests that have no session. */
    setDefaultSessionModule(name: string): void;
    defaultSessionModule(): string | undefined;
    /** These hold for the whole process: see natives/net/src/client/overrides.rs. */
    addHost(pattern: string, port: number, address: string, targetPort: number): void;
    addClientCertificate(domains: string[], chain: string, key: string, password: string | undefined): void;
    setUserAgent(text: string): void;
    /** A version is its number on the wire, or 0 for no bound. Suites have their standard names. */
    limitTls(least: number, most: number, suites: string[]): void;
    setLookupRules(lifetime: number, select: string, policy: string): void;
    blockHost(pattern: string): void;
    blockRange(range: string): void;
    /** The milliseconds that a request must wait. */
    takeTurn(requestsPerSecond: number): number;
    createPool(skipsVerification: boolean): Resource;
    closePool(pool: Resource): void;
    read(
      reader: Resource,
      whole: boolean,
      callback: (error: Error | undefined, bytes: Uint8Array, isLast: boolean) => void,
    ): void;
    cancelRead(reader: Resource): void;
    /** The listener hears true when there is room again, and false when nothing more will be taken. */
    createPipe(listener: (isOpen: boolean) => void): Resource;
    /** Returns whether there is room for more. */
    writePipe(pipe: Resource, bytes: Uint8Array): boolean;
    endPipe(pipe: Resource, complete: boolean): void;
  };

  websocket: {
    /** The listener's first argument is an Event of natives/net/src/websocket/mod.rs. */
    create(listener: (event: number, ...details: any[]) => void): Resource;
    connect(
      channel: Resource,
      httpUrl: string,
      headers: string,
      protocols: string,
      skipsVerification?: boolean,
      speaksAsK6?: boolean,
    ): void;
    ping(channel: Resource, text: string): void;
    send(channel: Resource, message: string | Uint8Array): void;
    close(channel: Resource, code: number | undefined, reason: string): void;
    abandon(channel: Resource): void;
    setPaused(channel: Resource, isPaused: boolean): void;
    buffered(channel: Resource): number;
  };

  serve: {
    readCertificate(certificatePath: string, keyPath: string): void;
    /** The caller numbers the listeners. Returns "address:port". */
    listen(listener: number, host: string, port: number): string;
    /** As `listen`, with a duplicate of a socket of the `sockets` binding. */
    share(listener: number, socket: number): void;
    stopListening(listener: number): void;
    /** Accepts for node:net. A connection counts against this agent until its ticket is released. */
    join(listener: number, maxConnections: number, onConnection: (socket: number, ticket: number) => void): number;
    /** Calls back after the last `onConnection`. */
    leave(joined: number, callback: () => void): void;
    release(ticket: number): void;
    start(
      onRequest: (
        id: number,
        method: string | undefined,
        url: string,
        /** Absent if the URL is known to be in normal form. */
        originLength: number | undefined,
        headers: string,
        body: ArrivedBody | undefined,
      ) => void,
      onAbort: (id: number) => void,
      maxBodyBytes: number,
      timeout: number,
      maxConnections: number,
      listener: number,
    ): void;
    drain(callback: () => void): void;
    respond(id: number, body: OutgoingBody, status: number, headers: string, statusText?: string): void;
    upgrade(id: number, channel: Resource, headers: string): boolean;
    remoteAddress(id: number): [string, number] | undefined;
  };
}
