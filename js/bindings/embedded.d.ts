interface Bindings {
  embedded: {
    send(json: string): void;
    /** Makes this report the script's outcome. */
    fail(report: string): void;
  };
}
