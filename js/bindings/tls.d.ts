/** The id of a stream in the socket table, or a connection whose records the script carries. */
type TlsTarget = number | Resource;

type TlsEvent =
  | [kind: 'hello', name: string | undefined, protocols: string[], sessionId: Uint8Array | undefined, ocsp: boolean]
  | [kind: 'psk', identityOrHint: string | undefined]
  | [kind: 'keylog', line: string]
  | [kind: 'session', session: Uint8Array, id: Uint8Array, ticket: Uint8Array | undefined]
  | [kind: 'ocsp', response: Uint8Array | undefined]
  | [kind: 'renegotiating' | 'renegotiated'];

interface Bindings {
  tls: {
    /** Versions count from 0 for TLS 1.0. `options` are OpenSSL's bits. */
    createContext(minVersion: number, maxVersion: number, options: number, trustsDefaultRoots: boolean): Resource;
    /** The settings are those of `configure` in natives/net/src/secure/context.rs. "dhparam" gives its size. */
    configure(context: Resource, setting: string, value: ArrayBufferView, passphrase?: string): number | undefined;
    setSessionTimeout(context: Resource, seconds: number): void;
    /** The context's certificate and its issuer, as far as it has them, as DER. */
    identity(context: Resource): Uint8Array[];
    cipherNames(context: Resource): string[];
    /** As DER. "extra" throws if NODE_EXTRA_CA_CERTS is unusable. */
    listRoots(kind: 'system' | 'bundled' | 'fallback' | 'extra' | 'chosen'): Uint8Array[];
    /** Replaces the default roots of this agent, also for `fetch`. */
    chooseRoots(pems: ArrayBufferView[]): void;

    /**
     * Layers TLS on a socket, or without one returns a relayed connection. `wants` has the bits of `WANTS` in
     * node/internal/tls/handshake. `name` is a client's server name, or a server's PSK hint.
     */
    start(
      socket: number | undefined,
      context: Resource,
      wants: number,
      protocols?: Uint8Array,
      name?: string,
      session?: Uint8Array,
      unread?: Uint8Array,
    ): Resource | undefined;
    /** "waiting" is for input, or for the answer to an event. A number is an errno. */
    shakeHands(target: TlsTarget): 'done' | 'waiting' | 'ended' | number | Error;
    /** Takes the events so far. With `sends`, and no event that could stop them, it sends the records that wait. */
    poll(target: TlsTarget, sends: boolean): TlsEvent[] | undefined;
    answerHello(target: TlsTarget, session?: ArrayBufferView, ocsp?: ArrayBufferView, protocols?: Uint8Array): void;
    answerPsk(target: TlsTarget, identity: string, key?: ArrayBufferView): void;
    /** A session made under one `sessionScope` is not resumed under another. */
    useIdentity(target: TlsTarget, context: Resource, sessionScope?: string): void;
    /** Lets data pass, once the handshake is done and the peer has been judged. */
    release(target: TlsTarget): void;
    renegotiate(target: TlsTarget, wants: number): void;
    setMaxFragment(target: TlsTarget, bytes: number): boolean;
    logKeys(target: TlsTarget): void;
    /** The topics are those of `describe` in natives/net/src/secure/details.rs. */
    detail(target: TlsTarget, topic: string): any;
    exportKeys(target: TlsTarget, label: string, context: Uint8Array | undefined, output: Uint8Array): void;
    /** Sends bytes past TLS, or without any ends the socket's output. Gives 0 or an errno. */
    writeBelow(socket: number, bytes?: ArrayBufferView): number;

    /** Gives a relayed connection records, or with null their end. */
    feed(relayed: Resource, records: ArrayBufferView | null): void;
    /** Gives 0 at the end, and undefined if it needs more records. */
    decrypt(relayed: Resource, room: Uint8Array): number | Error | undefined;
    /** Gives how much it took, or undefined if it needs records first. Null ends the output. */
    encrypt(relayed: Resource, plaintext: Uint8Array | null): number | Error | undefined;
    takeOutput(relayed: Resource): Uint8Array | undefined;
  };
}
