type MetricKind = 'counter' | 'gauge' | 'rate' | 'trend';
type MetricUnit = 'plain' | 'milliseconds' | 'bytes';
type MetricDeclaration = [name: string, kind: MetricKind, unit: MetricUnit];

interface ThresholdSource {
  metric: string;
  threshold: string;
  abortAfter: number | undefined;
}

type RunEnding =
  | 'completed'
  | 'threshold'
  | 'setup-timeout'
  | 'teardown-timeout'
  | 'signal'
  | 'script-failure'
  | 'abort';

/** `Run` in natives/load/src/results.rs. */
interface RunRecord {
  id: string;
  script: string;
  plan: string;
  timetables?: object[];
  shard: number;
  shards: number;
  workers: number;
  startedAt: number;
  duration: number;
  lateBy: number;
  ending: RunEnding;
  reason?: string;
  undelivered?: string[];
}

interface Bindings {
  /** Times are in milliseconds, and instants in Unix time. What touches the totals throws outside `heddle load`. */
  load: {
    /** Takes the JSON of a MetricDeclaration. */
    declare(declaration: string): void;
    /** True if the tag may have this value. Else those that it has, or nothing if there is no room for the tag. */
    admit(name: string, value: string, limit: number): true | string[] | undefined;
    /** Takes the JSON of ThresholdSource[] and of string[], and gives the reason if it refuses them. */
    configure(thresholds: string, trendStats: string): string | undefined;
    /** What every agent gets from `settings`. */
    setSettings(text: string | undefined): void;
    settings(): string | undefined;
    /** In all agents, as of their last flush or their end. */
    pendingRequests(): number;
    /** The candidate that `word` may be a misspelling of. */
    closest(word: string, candidates: string[]): string | undefined;
    openTimeline(start: number): void;
    closeTimeline(): void;
    progress(): [iterations: number, dropped: number, requests: number, failedShare: number, p95: number];
    /** Describes a threshold with abortOnFail that is broken by now. */
    abortingThreshold(elapsed: number): string | undefined;
    /** Takes the JSON of a RunRecord, prints the summary, writes the files, and gives the exit status. */
    finish(run: string, isSummaryReplaced: boolean): number;
    /** Takes the JSON of a RunRecord, and gives that of handleSummary's argument. */
    summaryData(run: string): string;

    /** Takes the JSON of an `Opening` in natives/load/src/live/out/mod.rs, and gives the reason if it refuses. */
    openStreams(opening: string): string | undefined;
    /** Takes the JSON of an `Encoding` there, and gives a request's body with the totals so far. */
    encodeMetrics(encoding: string, time: number): Uint8Array<ArrayBuffer>;
    /** How many samples may yet reach the files. */
    unwrittenSamples(): number;
    /** The JSON of a list of sentences. */
    streamLosses(): string;

    /** Says where this agent writes its samples. */
    attach(cells: ArrayBuffer): void;
    /** The first of consecutive routes, one for each metric. `tags` is JSON. */
    route(metrics: string[], tags: string): number;
    flush(): void;
    /** Flushes first. */
    forgetRoutes(): void;

    createJar(): Resource;
    storeCookie(jar: Resource, url: string, setCookie: string): void;
    cookiesFor(jar: Resource, url: string): string;

    startPacer(onWake: () => void): void;
    wakeAfter(delay: number): void;
  };
}
