interface Bindings {
  /** `start` and `resume` return when the fiber is suspended, with its number, or when it has ended. */
  fibers: {
    /** Runs `task` on a new stack, and then the microtasks that it has queued. What it throws is dropped. */
    start(task: () => void): number | undefined;
    resume(fiber: number): number | undefined;
    /** Ends a suspended fiber. None of its `catch` and `finally` blocks or microtasks run. */
    cancel(fiber: number): void;
    /** On a fiber: returns when that is resumed. */
    suspend(): void;
  };

  /** natives/modules/src/factory/ says what a factory is. `text` is for a module that is no file. */
  factories: {
    /** A `ModuleOutline`, as JSON. */
    outline(url: string, text?: string): string;
    compile(url: string, text?: string): Function;
  };
}

/** A name that a module takes from the one that `requests[request]` names. Without a name, its namespace. */
type ImportedName = [request: number, name: string | null];

interface ModuleOutline {
  kind: 'commonjs' | 'module' | 'async';
  /** The specifiers of its `import` and `export ... from` statements. */
  requests: string[];
  /** Those that it passes to `require` or `import()` as literals. */
  required: string[];
  /** In the order in which the factory takes them. A live one is given as a function that reads it. */
  imports: [...ImportedName, isLive: boolean][];
  /** In the order in which the factory gives their getters. */
  exports: string[];
  reexports: [exported: string, ...ImportedName][];
  /** The requests of its `export *` statements. */
  stars: number[];
  /** The variables that it uses and does not declare, and those of them that it assigns to. */
  globals: string[];
  assignedGlobals: string[];
}
