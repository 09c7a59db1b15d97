interface Bindings {
  pool: {
    /** Returns the owner's handle, and the number by which workers join. */
    create(seats: number): [Resource, number];
    /** Returns a ticket for a task that is cancellable. */
    submit(
      pool: Resource,
      id: number,
      message: unknown,
      transfers: object[] | undefined,
      isCancellable: boolean,
    ): Resource | undefined;
    /** True if the task had not been taken, and now never will be. */
    claim(ticket: Resource): boolean;
    /** Returns the seat that runs the task. */
    abort(pool: Resource, id: number): number | undefined;
    /** True if the seat is still at that task. It then takes no other. */
    condemn(pool: Resource, seat: number, id: number): boolean;
    /** Returns the task that the seat's worker ended in. */
    vacate(pool: Resource, seat: number): number | undefined;
    join(pool: number, seat: number): Resource;
    /** Shows the next task's message. With none, `work` is called when there is one. */
    take(seat: Resource, id: Float64Array): import('heddle/pool').Order | undefined;
    isAborted(seat: Resource, id: number): boolean;
  };
  share: {
    readText(memory: ArrayBufferView, byteOffset: number, length: number, isWide: boolean): string;
    writeText(memory: ArrayBufferView, byteOffset: number, length: number, isWide: boolean, text: string): void;
  };
  stats: {
    agents(): [id: number, kind: string, name: string, url: string, numbers: Record<string, number>][];
    ioBacklog(): number;
  };
}
