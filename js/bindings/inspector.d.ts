interface Bindings {
  inspector: {
    /** `listener` gets each response and notification as JSON, at once. It must not throw. */
    connect(id: number, listener: (message: string) => void): void;
    dispatch(id: number, message: string): void;
    disconnect(id: number): void;
  };
}
