interface Bindings {
  addons: {
    /** Returns the addon's exports. The numbers are the version of Node that it is told. */
    load(path: string, flags: number, url: string, exports: object, bufferPrototype: object, ...node: number[]): any;
    /** Has `run` make the calls of `napi_make_callback` that come with no async context. */
    setCallbackRunner(run: (this: any, callback: Function, ...args: unknown[]) => unknown): void;
  };
}
