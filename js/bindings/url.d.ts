interface Bindings {
  url: {
    /** Gives the serialised URL, and leaves the offsets of its parts in `offsets`. */
    parse(offsets: Int32Array, input: string, base: string | undefined): string | undefined;
    update(offsets: Int32Array, href: string, part: string, value: string): string;
    domainToUnicode(domain: string): string;
    /** Empty if the domain is invalid. */
    domainToAscii(domain: string): string;
  };
  /** `parts` are the eight components and then the base URL. */
  urlPattern: {
    compile(
      parts: (string | undefined)[],
      text: string | undefined,
      ignoreCase: boolean,
      protocolIsSpecial: boolean,
    ): [components: [pattern: string, regExp: string, names: string[]][], hasRegExpGroups: boolean];
    canonicalize(parts: (string | undefined)[]): string[] | undefined;
  };
}
