/** What the script of `heddle load` imports. */
declare module 'heddle/load' {
  /** Milliseconds, or a text such as '30s' or '1h15m'. */
  export type Time = number | string;
  export type Tags = Record<string, string | number | boolean>;

  export interface Threshold {
    /** Such as 'p(95)<200'. */
    threshold: string;
    /** End the test as soon as this is broken. */
    abortOnFail?: boolean;
    /** How long the test runs before `abortOnFail` applies. */
    delayAbortEval?: Time;
  }

  export type Stages = { duration: Time; target: number }[];
  type ArrivalPool = { timeUnit?: Time; preAllocatedVUs: number; maxVUs?: number };

  export type Scenario = {
    /** The export that is its iteration. @default 'default' */
    exec?: string;
    startTime?: Time;
    gracefulStop?: Time;
    /** What its users see in `process.env`. */
    env?: Record<string, string>;
    tags?: Tags;
  } & (
    | { executor: 'shared-iterations' | 'per-vu-iterations'; vus?: number; iterations?: number; maxDuration?: Time }
    | { executor: 'constant-vus'; vus?: number; duration: Time }
    | { executor: 'ramping-vus'; startVUs?: number; stages: Stages; gracefulRampDown?: Time }
    | ({ executor: 'constant-arrival-rate'; rate: number; duration: Time } & ArrivalPool)
    | ({ executor: 'ramping-arrival-rate'; startRate?: number; stages: Stages } & ArrivalPool)
  );

  /** The script's `options` export. Its figures are those of the whole test, over all shards. */
  export interface Options {
    /** How many users run at once. With `stages`, how many at the start; with `rate`, the most that may. */
    vus?: number;
    /** With `iterations` and no `rate`, the longest that the test may take, by default '10m'. */
    duration?: Time;
    /** In all, not for each user. */
    iterations?: number;
    /** Straight ramps to a number of users or, with `rate`, to a rate. */
    stages?: Stages;
    /** Start this many iterations in each `timeUnit`, however long they take. */
    rate?: number;
    /** @default '1s' */
    timeUnit?: Time;
    /** With `rate`, the most users at once, over all workers. By default `vus`, or 10,000. */
    maxVUs?: number;
    /** By name, in place of the options above. */
    scenarios?: Record<string, Scenario>;
    /** Addresses in place of DNS: { '*.shop.test': '10.0.0.5:8443' }. */
    hosts?: Record<string, string>;
    /** Client certificates, in PEM. */
    tlsAuth?: { cert: string | Uint8Array; key: string | Uint8Array; password?: string; domains?: string[] }[];
    userAgent?: string;
    /** Bodies are received, and `fetch` gives them empty. @default false */
    discardResponseBodies?: boolean;
    /** By metric, which may have a filter: 'http_req_duration{status:200}'. */
    thresholds?: Record<string, string | Threshold | (string | Threshold)[]>;
    /** For every sample. */
    tags?: Tags;
    /** How long iterations in flight may go on after the end. @default '30s' */
    gracefulStop?: Time;
    /** How long a request may take, up to the end of its body. @default '60s' */
    requestTimeout?: Time;
    /** @default '60s' */
    setupTimeout?: Time;
    /** @default '60s' */
    teardownTimeout?: Time;
    /** Whether a user keeps its cookies from one iteration to the next. @default true */
    noCookiesReset?: boolean;
    /** Close a user's connections after each iteration. @default false */
    noVUConnectionReuse?: boolean;
    /** Accepts any certificate from the servers under test. */
    insecureSkipTLSVerify?: boolean;
    /** What the summary shows of each trend, such as ['med', 'p(99.9)', 'count']. */
    summaryTrendStats?: string[];
    /** The one unit in which the summary shows the times of trends. */
    summaryTimeUnit?: 's' | 'ms' | 'us';
    noSetup?: boolean;
    noTeardown?: boolean;
  }

  /** The argument of the default export. It is the same object in each of a user's iterations. */
  export interface User<Data = unknown> {
    /** From 1, and unique among all shards. */
    readonly id: number;
    /** How many iterations this user has finished. */
    readonly iteration: number;
    /** From 0, and unique in the scenario among all workers and shards. */
    readonly iterationInTest: number;
    readonly scenario: string;
    /** This worker's copy of what `setup` returned. */
    readonly data: Data;
  }

  /** Records each condition in the `checks` metric, and says whether all of them hold. A failure does not throw. */
  export function check<T>(
    value: T,
    conditions: Record<string, boolean | ((value: T) => unknown)>,
    tags?: Tags,
  ): boolean;
  /** The iteration lasts until this has ended, even if it is not awaited. */
  export function sleep(seconds: number): Promise<void>;
  /** Times `fn`, which may be async, and gives all that it starts the tag `group`. */
  export function group<T>(name: string, fn: () => T): T;
  /** Tags all that `fn` starts, even inside packages. */
  export function withTags<T>(tags: Tags, fn: () => T): T;
  /** Stops the whole test at once, runs `teardown`, reports, and exits with 108. */
  export function abort(reason?: string): never;

  export interface ExpectedStatuses {
    includes(status: number): boolean;
  }
  export function expectedStatuses(...statuses: (number | { min: number; max: number })[]): ExpectedStatuses;
  /** At the top level for all users, else for this one. With null, requests stay out of `http_req_failed`. */
  export function setResponseCallback(expected: ExpectedStatuses | null): void;

  export interface CookieOptions {
    domain?: string;
    path?: string;
    expires?: string | Date;
    max_age?: number;
    secure?: boolean;
    http_only?: boolean;
  }
  /** This user's cookies. */
  export function cookieJar(): {
    set(url: string | URL, name: string, value: string, options?: CookieOptions): void;
    cookiesForURL(url: string | URL): Record<string, string[]>;
    delete(url: string | URL, name: string): void;
    clear(url: string | URL): void;
  };

  /** A sum. Create a metric at the top level of the script if a threshold names it. */
  export class Counter {
    constructor(name: string, isTime?: boolean);
    readonly name: string;
    add(value: number | boolean, tags?: Tags): void;
  }

  /** What `handleSummary` gets, in k6's shape. */
  export interface SummaryData<Data = any> {
    /** By name, and by the text of each threshold's filter. Times are in milliseconds. */
    metrics: Record<string, SummaryMetric>;
    root_group: SummaryGroup;
    options: { summaryTrendStats: string[]; summaryTimeUnit: string; noColor: boolean };
    state: { testRunDurationMs: number; isStdOutTTY: boolean; isStdErrTTY: boolean };
    setup_data?: Data;
  }

  export interface SummaryMetric {
    type: 'counter' | 'gauge' | 'rate' | 'trend';
    contains: 'default' | 'time' | 'data';
    values: Record<string, number>;
    thresholds?: Record<string, { ok: boolean }>;
  }

  export interface SummaryGroup {
    name: string;
    path: string;
    id: string;
    groups: SummaryGroup[];
    checks: { name: string; path: string; id: string; passes: number; fails: number }[];
  }

  /** What `handleSummary` gives: the content for `stdout`, `stderr` or a file's path. */
  export type SummaryOutputs = Record<string, string | Uint8Array | ArrayBuffer>;

  /** The last, least and greatest value. */
  export class Gauge {
    constructor(name: string, isTime?: boolean);
    readonly name: string;
    add(value: number | boolean, tags?: Tags): void;
  }

  /** The share of values that are not 0 or false. */
  export class Rate {
    constructor(name: string);
    readonly name: string;
    add(value: number | boolean, tags?: Tags): void;
  }

  /** A distribution. With `isTime`, its values are milliseconds. */
  export class Trend {
    constructor(name: string, isTime?: boolean);
    readonly name: string;
    add(value: number, tags?: Tags): void;
  }
}

interface RequestInit {
  /** Under `heddle load`, tags for this request's metrics. `name` replaces its URL in the report. */
  tags?: import('heddle/load').Tags;
  /** Under `heddle load`, replaces the option `requestTimeout` for this request. */
  timeout?: import('heddle/load').Time;
  /** Under `heddle load`, the statuses that are no failure for this request. */
  responseCallback?: import('heddle/load').ExpectedStatuses | null;
  /** Under `heddle load`, 'none' discards the body and the others keep it, whatever `discardResponseBodies` says. */
  responseType?: 'none' | 'text' | 'binary';
}

interface Response {
  /** Under `heddle load`, such as 'HTTP/2.0'. */
  readonly proto?: string;
  /** Under `heddle load`, the milliseconds of the last hop. */
  readonly timings?: Record<
    'duration' | 'blocked' | 'connecting' | 'tls_handshaking' | 'sending' | 'waiting' | 'receiving',
    number
  >;
}
