type FsPath = string | Uint8Array;
/** A path or a descriptor. */
type FsTarget = FsPath | number;

/** With a callback it runs on the I/O pool, and its return value means nothing. */
type FsNative<Arguments extends unknown[], Result = void> = (
  callback: NativeCallback<Result> | undefined,
  ...args: Arguments
) => Result;

interface Bindings {
  fs: {
    /** Filled as each `stat` is delivered: 18 doubles, then the same as 64-bit integers. */
    statFields: ArrayBuffer;
    stat: FsNative<[target: FsTarget, follow: boolean, mayBeMissing: boolean], true | undefined>;
    statfs: FsNative<[path: FsPath], number[]>;
    access: FsNative<[path: FsPath, mode: number]>;
    exists: FsNative<[path: FsPath], boolean>;
    chmod: FsNative<[target: FsTarget, mode: number]>;
    chown: FsNative<[target: FsTarget, follow: boolean, uid: number, gid: number]>;
    utimes: FsNative<[target: FsTarget, follow: boolean, accessed: number, modified: number]>;

    open: FsNative<[path: FsPath, flags: number, mode: number], number>;
    close: FsNative<[fd: number]>;
    /** Whether the descriptor is closed when this agent ends. */
    setOwned(fd: number, isOwned: boolean): void;
    /** Has the port own the descriptor wherever it goes, until `receiveFromPort`. */
    sendWithPort(port: number, fd: number): void;
    receiveFromPort(port: number): number;
    closeWhenCollected(handle: object, fd: number): void;
    /** Undoes `closeWhenCollected`. */
    keepOpen(fd: number): void;

    readFile: FsNative<[target: FsTarget, flags: number, asText: boolean], string | ArrayBuffer>;
    writeFile: FsNative<
      [target: FsTarget, data: string | ArrayBufferView, flags: number, mode: number, flush: boolean]
    >;
    /** A position of -1 is the file's own. An array of views takes no offset and length. */
    read: FsNative<
      [
        fd: number,
        position: number | bigint,
        into: ArrayBufferView | ArrayBufferView[],
        offset?: number,
        length?: number,
      ],
      number
    >;
    write: Bindings['fs']['read'];
    writeText: FsNative<[fd: number, position: number | bigint, text: string], number>;
    truncate: FsNative<[target: FsTarget, length: number]>;
    sync: FsNative<[fd: number, dataOnly: boolean]>;
    copyFile: FsNative<[from: FsPath, to: FsPath, mode: number]>;

    rename: FsNative<[from: FsPath, to: FsPath]>;
    link: FsNative<[from: FsPath, to: FsPath]>;
    symlink: FsNative<[target: FsPath, path: FsPath]>;
    readlink: FsNative<[path: FsPath, asText: boolean], string | ArrayBuffer>;
    realpath: FsNative<[path: FsPath, asText: boolean], string | ArrayBuffer>;
    unlink: FsNative<[path: FsPath]>;

    mkdir: FsNative<[path: FsPath, mode: number, recursive: boolean], string | undefined>;
    mkdtemp: FsNative<[prefix: FsPath, asText: boolean], string | ArrayBuffer>;
    rmdir: FsNative<[path: FsPath]>;
    rm: FsNative<[path: FsPath, recursive: boolean, force: boolean]>;
    /** Each entry ends in NUL. With kinds, it begins with the digit of its kind. */
    readdir: FsNative<
      [path: FsPath, asText: boolean, withKinds: boolean, recursive: boolean, isOpendir: boolean],
      string | ArrayBuffer
    >;
  };
}
