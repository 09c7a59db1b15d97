/** The bytes, if there are any; whether the limit cut them short; whether the stream ended; input bytes left. */
type CompressionStep = [bytes: Uint8Array<ArrayBuffer> | undefined, more: boolean, ended: boolean, unread: number];

interface Bindings {
  compression: {
    /** `parameters` alternates keys and values. */
    create(mode: number, parameters: number[], dictionary: Uint8Array | undefined, allowsMembers: boolean): Resource;
    /** Without input, goes on with what the last step left. */
    step(coder: Resource, input: Uint8Array | undefined, flush: number, limit: number): CompressionStep;
    stepOnPool(
      coder: Resource,
      input: Uint8Array | undefined,
      flush: number,
      limit: number,
      done: NativeCallback<CompressionStep>,
    ): void;
    setLevel(coder: Resource, level: number): void;
    close(coder: Resource): void;
    crc32(bytes: Uint8Array, start: number): number;
  };
}
