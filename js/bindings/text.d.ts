interface Bindings {
  text: {
    /** The encodings of Buffer. Other functions take an index into this list. */
    encodings: string[];
    maxStringLength: number;
    /** Memory that is not cleared. A pinned buffer cannot be detached. */
    allocate(length: number, pinned?: boolean): ArrayBuffer;
    /** Ranges are kept within the bytes. */
    decode(bytes: ArrayBufferView, start: number | undefined, end: number | undefined, encoding: number): string;
    /** Gives the count of bytes written. */
    write(text: string, bytes: ArrayBufferView, start: number, end: number, encoding: number): number;
    indexOf(bytes: Uint8Array, needle: Uint8Array | number, start: number, end: number, forward: boolean): number;
    /** Searches forward for the text's UTF-8. */
    indexOfText(bytes: Uint8Array, needle: string, start: number): number;
    compare(a: ArrayBufferView, b: ArrayBufferView): -1 | 0 | 1;
    /** Reverses each group of `width` bytes. */
    swap(bytes: Uint8Array, width: number): void;
    isAscii(bytes: ArrayBufferView | ArrayBufferLike): boolean;
    isUtf8(bytes: ArrayBufferView | ArrayBufferLike): boolean;

    atob(text: string): string | undefined;
    btoa(text: string): string | undefined;
    encodePunycode(text: string): string | undefined;
    decodePunycode(text: string): string | undefined;

    utf8Length(text: string): number;
    encodeUtf8(text: string): ArrayBuffer;
    /** The count written if the whole text fitted. Otherwise `~(4 * read + unused)`: under 4 bytes stay unused. */
    encodeUtf8Into(text: string, bytes: Uint8Array): number;

    /** The name of the encoding with this WHATWG label. */
    encodingName(label: string): string | undefined;
    /** The decoders answer undefined to malformed input if errors are fatal. */
    decodeUtf8(bytes: ArrayBufferView | ArrayBufferLike, keepBom: boolean, fatal: boolean): string | undefined;
    decodeWhole(encoding: string, keepBom: boolean, bytes: Uint8Array, fatal: boolean): string | undefined;
    createDecoder(encoding: string, keepBom: boolean): Resource;
    decodeChunk(decoder: Resource, last: boolean, bytes: Uint8Array, fatal: boolean): string | undefined;
  };
}
