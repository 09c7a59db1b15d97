/** A host or path, a port, and the version of IP, which is 0 for a Unix socket. */
type NativeAddress = [host: string, port: number, version: 0 | 4 | 6];

type SocketKind = 'tcp' | 'pipe' | 'udp' | 'tcp-listener' | 'pipe-listener' | 'other';

type SocketOption =
  | 'noDelay'
  | `keepAlive${'' | 'Delay' | 'Interval' | 'Count'}`
  | 'error'
  | 'reuseAddress'
  | 'reusePort'
  | 'broadcast'
  | 'receiveBuffer'
  | 'sendBuffer'
  | 'ipv6Only'
  | `${'typeOfService' | 'hops' | 'multicastHops' | 'multicastLoop'}${4 | 6}`;

type NativeRecord = [type: number, ttl: number, numbers: number[], strings: Uint8Array[]];

interface Bindings {
  /** Descriptors are known by ids. A negative number in place of a result is an errno. */
  sockets: {
    onReady(callback: (id: number, events: number) => void): void;
    /** Version 0 is a Unix socket. */
    open(version: number, isDatagram: boolean): number;
    pair(): [number, number] | number;
    adopt(fd: number, copies: boolean): number;
    close(id: number): void;
    descriptor(id: number): number;
    kind(id: number): SocketKind | number;
    unblock(id: number): number;
    /** With port -1, the host is a path. */
    bind(id: number, host: string, port: number): number;
    connect(id: number, host: string, port: number): number;
    /** The outcome of `connect`, once the stream is writable. */
    connected(id: number): number;
    listen(id: number, backlog: number): number;
    accept(id: number): number;
    watch(id: number, events: number): number;
    localAddress(id: number): NativeAddress | number;
    peerAddress(id: number): NativeAddress | number;
    /** The usual spelling, and 32 hexadecimal digits with IPv4 mapped into IPv6. */
    addressBits(host: string): [string, string] | undefined;
    setOption(id: number, name: SocketOption, value: number): number;
    getOption(id: number, name: SocketOption): number;
    resetOnClose(id: number): number;

    /** If this fails, the descriptor has been closed. */
    stream(id: number, mayBeFile: boolean, isConnecting: boolean): number;
    /** The count, plus 2 ** 29 if there may be more. 0 is the end. */
    read(id: number, bytes: Uint8Array, start: number): number;
    /** The count if all was written. If it would block, -4096 minus the count that was taken. */
    write(id: number, data: string | ArrayBufferView, isLatin1: boolean): number;
    writev(id: number, pieces: unknown[], start: number): number;
    shutdown(id: number): number;
    takeError(id: number): Error | undefined;
    passDescriptor(id: number, fd: number): number;
    /** -1 if none waits. None is received before the first call. */
    takeDescriptor(id: number): number;
    traffic(id: number): [sent: number, received: number];
    takeTraffic(): [sent: number, received: number];

    sendTo(id: number, bytes: ArrayBufferView, host?: string, port?: number): number;
    receiveFrom(id: number, bytes: Uint8Array): [...NativeAddress, count: number] | number;
    disconnect(id: number): number;
    setMembership(id: number, joins: boolean, group: string, on?: string, source?: string): number;
    setMulticastInterface(id: number, address: string): number;

    /** A status is 0 or one of libc's `EAI_` numbers. */
    lookup(host: string, version: number, flags: number, done: (status: number, found: NativeAddress[]) => void): void;
    lookupService(address: string, port: number, done: (status: number, names: [string, string]) => void): void;
    encodeQuery(id: number, name: string, type: number, isReverse: boolean): Uint8Array | undefined;
    decodeAnswer(query: Uint8Array, answer: Uint8Array): [isOurs: boolean, code: number, NativeRecord[]] | undefined;

    /** Has the port own a duplicate. */
    sendWithPort(id: number, port: number, state: string, buffers: Uint8Array[]): number;
    receiveFromPort(port: number): [id: number, state: string, buffers: Uint8Array[]];
  };
}
