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
  timeUnit?: string;
}

interface Bindings {
  /** A node is its place in document order, and the document is 0. A selector that is not valid matches nothing. */
  html: {
    parse(text: string): Resource;
    /** Four 32-bit integers for each node: its DOM type, parent, previous sibling (or -1) and the end of its subtree. */
    links(document: Resource): Uint8Array<ArrayBuffer>;
    /** Among the descendants of these nodes. */
    find(document: Resource, nodes: number[], selector: string): number[];
    filter(document: Resource, nodes: number[], selector: string): number[];
    /** An element's name and namespace, and then the name and value of each attribute. Else the node's own text. */
    describe(document: Resource, node: number): string[];
    attribute(document: Resource, node: number, name: string): string | undefined;
    text(document: Resource, nodes: number[]): string;
    render(document: Resource, node: number, isOuter: boolean): string;
  };

  /** Times are in milliseconds, and instants in Unix time. What touches the totals throws outside `heddle load`. */
  load: {
    /** Takes the JSON of a MetricDeclaration. */
    declare(declaration: string): void;
    /** True if the tag may have this value. Else those that it has, or nothing if there is no room for the tag. */
    admit(name: string, value: string, limit: number): true | string[] | undefined;
    /** Takes the JSON of ThresholdSource[] and of string[], and gives the reason if it refuses them. */
    configure(thresholds: string, trendStats: string): string | undefined;
    /** Takes the JSON of `Adjustments` in natives/load/src/publish.rs, and gives the reason if it refuses them. */
    adjustOutputs(adjustments: string): string | undefined;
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
    cookiesFor(jar: Resource, url: string, isOnlyHttpsSecure?: boolean): string;

    /** A list of texts that the whole process shares, and its length. */
    findTexts(name: string): [list: number, length: number] | undefined;
    /** If another agent was first, this gives that one's list. */
    keepTexts(name: string, texts: string[]): [list: number, length: number];
    readText(list: number, index: number): string;
    /** Waits for other threads and processes. Nothing where folders cannot be locked. */
    lockFolder(path: string): Resource | undefined;
    unlockFolder(lock: Resource): void;
    md4(data: Uint8Array): Uint8Array<ArrayBuffer>;

    startPacer(onWake: () => void): void;
    wakeAfter(delay: number): void;
  };
}
