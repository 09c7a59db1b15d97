/** A string counts as its UTF-8. */
type HashInput = string | ArrayBufferView | ArrayBufferLike;
/** A point, and its scalar or seed if known. */
type CurveKeys = [publicKey: Uint8Array<ArrayBuffer>, secret: Uint8Array<ArrayBuffer> | undefined];
/** With a callback the work is done on the I/O pool, and nothing is returned. */
type CryptoJob<Args extends unknown[], T = Uint8Array<ArrayBuffer>> = (
  ...args: [...Args, done: NativeCallback<T> | undefined]
) => T;

interface Bindings {
  crypto: {
    /** Other functions take an index into this list. With a key, a hash is an HMAC. */
    hashes: string[];
    /** Writes the digest into `out`, and gives its length. With `count`, only so many bytes of the data are read. */
    digest(hash: number, key: HashInput | undefined, data: HashInput, out: Uint8Array, count?: number): number;
    digestJob: CryptoJob<[hash: number, key: Uint8Array | undefined, data: Uint8Array]>;
    startHash(hash: number, key: HashInput | undefined): Resource;
    updateHash(running: Resource, data: HashInput, count?: number): void;
    copyHash(running: Resource): Resource;
    finishHash(running: Resource, out: Uint8Array): number;

    pbkdf2: CryptoJob<[hash: number, password: Uint8Array, salt: Uint8Array, rounds: number, length: number]>;
    hkdf(hash: number, secret: Uint8Array, salt: Uint8Array, info: Uint8Array, length: number): Uint8Array<ArrayBuffer>;
    scrypt: CryptoJob<[password: Uint8Array, salt: Uint8Array, logN: number, r: number, p: number, length: number]>;
    gcm: CryptoJob<
      [encrypt: boolean, key: Uint8Array, iv: Uint8Array, additional: Uint8Array, tagBytes: number, data: Uint8Array]
    >;

    /** A curve is P-256, P-384, P-521 or Ed25519. */
    generateKeyPair(curve: string): CurveKeys;
    /** The format is raw, spki, secret or pkcs8. Undefined if the data is no such key. */
    decodeKey(curve: string, format: string, data: Uint8Array): CurveKeys | undefined;
    /** As pkcs8 if it is private, else as spki. */
    encodeKey(curve: string, isPrivate: boolean, key: Uint8Array): Uint8Array<ArrayBuffer>;
    expandSeed(seed: Uint8Array): Resource;
    signEd25519: CryptoJob<[expanded: Resource, data: Uint8Array]>;
    signEcdsa: CryptoJob<[curve: string, hash: number, publicKey: Uint8Array, data: Uint8Array, secret: Uint8Array]>;
    verify: CryptoJob<
      [curve: string, hash: number, publicKey: Uint8Array, data: Uint8Array, signature: Uint8Array],
      boolean
    >;

    fillRandom(bytes: ArrayBufferView): void;
    randomJob: CryptoJob<[length: number]>;
    /** Several, joined. */
    randomUuids(): string;
    /** Its time depends only on the lengths. */
    equal(a: ArrayBufferView | ArrayBufferLike, b: ArrayBufferView | ArrayBufferLike): boolean;
  };
}
