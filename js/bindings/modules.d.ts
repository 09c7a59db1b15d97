/** A place in the text that the user wrote. Lines and columns count from 1. */
interface SourcePlace {
  url: string;
  line: number;
  column: number;
  sourceLine: string;
}

interface Bindings {
  modules: {
    /**
     * Runs a script, and for an ES module returns the promise of its end. A failure to read, parse or link is
     * thrown with a hidden `loadFailed: true`, and with hidden `url`, `line` and `column` if it has a place.
     */
    runEntry(
      urlOrPath: string,
      options?: { source?: string; format?: 'module' | 'classic' | 'commonjs' },
    ): Promise<unknown> | undefined;
    /** Throws as `runEntry` does. */
    entryFormat(urlOrPath: string, source?: string): 'module' | 'commonjs';
    resolveEntry(pathOrUrl: string, baseUrl?: string): string;
    importModule(specifier: string, referrerUrl: string, attributes?: string[]): Promise<[namespace: any]>;
    stalledAwait(): SourcePlace | undefined;
    /** Maps a position that V8 reports. A stack trace's positions have been mapped already. */
    locate(urlOrPath: string, line: number, column: number): SourcePlace | undefined;
    /** One line of the text that the user wrote. */
    sourceLine(urlOrPath: string, line: number): string | undefined;
    /** The path of every file that this agent has read as a module, whether or not it parsed. */
    loadedFiles(): string[];
  };

  commonjs: {
    /** A filename, or the URL of a built-in. */
    /** The lists, with a NUL after each item, replace the usual extensions and `node_modules` folders. */
    resolve(specifier: string, directory: string, extensions?: string, folders?: string): string;
    /** For this agent, in the `exports` and `imports` of packages. */
    addCondition(name: string): void;
    builtinUrl(specifier: string): string | undefined;
    /** Node's built-in modules, separated by spaces. */
    builtinNames(): string;
    loadBuiltin(url: string): unknown;
    /** Whether `import` has compiled the file already. */
    isCompiled(filename: string): boolean;
    loadFile(
      filename: string,
      format?: string,
      text?: string,
    ): ['commonjs', Function] | ['json', unknown] | ['module', string];
    compileText(text: string, filename: string): Function;
    stripTypes(source: string): string;
    requireModule(url: string): Record<string, unknown>;
    /** The absolute form of a path or a `file:` URL. */
    toPath(location: string): string;
    originalPosition(scriptName: string, line: number, column: number): [number, number];
    refreshBuiltins(): void;
    ipVersion(text: string): 0 | 4 | 6;
  };

  compileCache: {
    /** `undefined` if the cache is off. */
    folder(): string | undefined;
    /** Saves this agent's code and writes all that waits. */
    flush(): void;
  };

  sourceMap: {
    /** Six 32-bit numbers for each place, in order: line, column, index of the source, its line and column, index of the name. */
    decode(json: string): Uint8Array | undefined;
  };

  loader: {
    /** Whether this agent's imports go through `node/internal/modules/hooks`. */
    turnOn(areOn: boolean): void;
    /** Those added to the usual ones. */
    conditions(): string[];
    setConditions(names: string[]): void;
    resolve(specifier: string, parentUrl: string): string;
    /** The file that tsconfig.json's `paths` or `baseUrl` give. */
    resolveAlias(specifier: string, importer: string): string | undefined;
    /** In Node's names, unless only the syntax can tell. */
    declaredFormat(url: string): string | undefined;
    read(url: string, wantsFormat: boolean): [text: string, format: string | undefined];
  };
}
