/** Each file in this folder adds one binding's functions to this interface. */
interface Bindings {}

/** The native functions of one binding. Not available while the snapshot is being built. */
declare function binding<Name extends keyof Bindings>(name: Name): Bindings[Name];

/** An opaque handle to a Rust value, which is freed when the handle is collected. */
interface Resource {
  readonly resource: unique symbol;
}

type NativeCallback<T> = (error: Error | null, result: T) => void;

interface ErrorConstructor {
  captureStackTrace(target: object, above?: Function): void;
  stackTraceLimit: number;
}
