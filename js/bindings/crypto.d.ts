/** A string counts as its UTF-8. */
type HashInput = string | ArrayBufferView | ArrayBufferLike;
type OwnBytes = Uint8Array<ArrayBuffer>;
/** By OpenSSL's names. A big-endian number of any size is given in an array. */
type OpenSslParams = Record<string, number | string | Uint8Array | [Uint8Array] | undefined>;
/** With a width, a DSA or ECDSA signature is two numbers of that many bytes, and not DER. */
type SignatureInput = [
  key: Resource,
  hash: number | undefined,
  isHashed: boolean,
  params: OpenSslParams | undefined,
  width: number | undefined,
  data: Uint8Array,
];
/** The tag's length is 0 for a cipher that has none. */
type CipherStart = [cipher: Resource, encrypt: boolean, key: Uint8Array, iv: Uint8Array, tagLength: number];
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
    /** Fills `out` from SHAKE. */
    squeezeHash(running: Resource, out: Uint8Array): void;

    pbkdf2: CryptoJob<[hash: number, password: Uint8Array, salt: Uint8Array, rounds: number, length: number]>;
    hkdf(hash: number, secret: Uint8Array, salt: Uint8Array, info: Uint8Array, length: number): Uint8Array<ArrayBuffer>;

    fillRandom(bytes: ArrayBufferView): void;
    randomJob: CryptoJob<[length: number]>;
    /** Several, joined. */
    randomUuids(): string;
    /** Its time depends only on the lengths. */
    equal(a: ArrayBufferView | ArrayBufferLike, b: ArrayBufferView | ArrayBufferLike): boolean;
  };

  /** Each of these initialises OpenSSL. */
  openssl: {
    version: number;
    /** By any of its names. */
    findHash(name: string): number | undefined;
    hashNames(): string[];
    scrypt: CryptoJob<[password: Uint8Array, salt: Uint8Array, cost: number, r: number, p: number, length: number]>;
    argon2: CryptoJob<
      [
        variant: string,
        message: Uint8Array,
        nonce: Uint8Array,
        secret: Uint8Array,
        data: Uint8Array,
        passes: number,
        lanes: number,
        kibibytes: number,
        length: number,
      ]
    >;

    cipherNames(): string[];
    findCipher(
      nameOrNid: string | number,
    ):
      | [
          cipher: Resource,
          name: string,
          nid: number,
          mode: string,
          isAuthenticated: boolean,
          lengths: [block: number, iv: number, key: number],
        ]
      | undefined;
    /** A whole message. A tag follows the ciphertext. */
    crypt: CryptoJob<[...CipherStart, additional: Uint8Array, data: Uint8Array]>;
    startCipher(...start: CipherStart): Resource;
    setCipherPadding(running: Resource, isOn: boolean): void;
    setCipherTag(running: Resource, tag: Uint8Array): void;
    /** Data that is only authenticated. CCM needs the message's length first. */
    addCipherData(running: Resource, data: Uint8Array, messageLength?: number): void;
    updateCipher(running: Resource, data: ArrayBufferView): OwnBytes;
    /** The last block, and then the tag. */
    finishCipher(running: Resource, tagLength: number): OwnBytes;

    /** The structure is spki, pkcs8, pkcs1 or sec1. Without one, the data is PEM. */
    decodeKey(
      data: Uint8Array,
      structure: string | undefined,
      needsPrivate: boolean,
      passphrase?: Uint8Array,
    ): Resource;
    encodeKey(
      key: Resource,
      structure: string,
      isPrivate: boolean,
      isPem: boolean,
      cipher?: Resource,
      passphrase?: Uint8Array,
    ): OwnBytes;
    buildKey(algorithm: string, isPrivate: boolean, params: OpenSslParams): Resource;
    /** With `domain`, the parameters are those of a DSA or DH group, or say how to generate one. */
    generateKey: CryptoJob<
      [algorithm: string, domain: 'given' | 'generated' | undefined, params: OpenSslParams | undefined],
      Resource
    >;
    keyType(key: Resource): string | undefined;
    keyParameter(key: Resource, kind: 'integer', name: string): number | undefined;
    keyParameter(key: Resource, kind: 'text', name: string): string | undefined;
    keyParameter(key: Resource, kind: 'octets' | 'number', name: string, width?: number): OwnBytes | undefined;
    /** Compares their public halves. */
    equalKeys(a: Resource, b: Resource): boolean;

    sign: CryptoJob<SignatureInput>;
    verify: CryptoJob<[...SignatureInput, signature: Uint8Array], boolean>;
    /** The operation is encrypt, decrypt, sign, recover or decapsulate. */
    applyKey: CryptoJob<[key: Resource, operation: string, params: OpenSslParams | undefined, data: Uint8Array]>;
    encapsulate: CryptoJob<
      [key: Resource, params: OpenSslParams | undefined],
      [ciphertext: OwnBytes, secret: OwnBytes]
    >;
    deriveSecret: CryptoJob<[own: Resource, peer: Resource, params: OpenSslParams | undefined]>;

    curveNames(): string[];
    findCurve(name: string): [name: string, scalarLength: number];
    /** Undefined if the scalar is out of range. */
    publicPoint(curve: string, scalar: Uint8Array): OwnBytes | undefined;
    /** Undefined if the point is not on the curve. */
    convertPoint(curve: string, point: Uint8Array, form: string): OwnBytes | undefined;

    groupPrime(name: string): OwnBytes;
    generateGroup: CryptoJob<[bits: number, generator: number]>;
    checkGroup: CryptoJob<[prime: Uint8Array, generator: Uint8Array], number>;
    groupKeys(prime: Uint8Array, generator: Uint8Array, own?: Uint8Array): [privateKey: OwnBytes, publicKey: OwnBytes];
    groupSecret(prime: Uint8Array, generator: Uint8Array, own: Uint8Array, peer: Uint8Array): OwnBytes;
    generatePrime: CryptoJob<
      [bits: number, isSafe: boolean, modulus: Uint8Array | undefined, remainder: Uint8Array | undefined]
    >;
    checkPrime: CryptoJob<[candidate: Uint8Array, rounds: number], boolean>;

    /** PEM or DER. */
    parseCertificate(data: Uint8Array): Resource;
    /** natives/crypto/src/certificate.rs lists the fields. */
    certificateField(certificate: Resource, name: string): any;
    certificateMatch(
      certificate: Resource,
      kind: 'host' | 'email' | 'ip',
      name: string,
      flags: number,
    ): string | undefined;
    certificateIssued(certificate: Resource, issuer: Resource): boolean;
    certificateSigned(certificate: Resource, key: Resource): boolean;
    parseSpkac(base64: Uint8Array): [key: Resource, challenge: OwnBytes, isSigned: boolean] | undefined;
  };
}
