interface Bindings {
  addons: {
    /** Returns the addon's exports. The numbers are the version of Node that it is told. */
    load(path: string, flags: number, url: string, exports: object, bufferPrototype: object, ...node: number[]): any;
  };
}
