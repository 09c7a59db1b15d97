//! Node's flags that heddle takes. `docs/cli.md` is their manual. A flag that is not here is refused.

/// Who acts on a flag, which also decides where it may be given.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Effect {
    /// Says what to run. Only on the command line.
    Program,
    /// Set up once for the process.
    Process,
    /// Handed to V8, for the process.
    Engine,
    /// Applied in each agent, by `js/node/internal/process/flags.js` or a module that reads `agent.flags`.
    Agent,
    /// Asks for what heddle always does, or only tunes what Node prints about itself.
    Nothing,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Takes {
    Nothing,
    Text,
    Number,
    OneOf(&'static [&'static str]),
    /// A value after `=`, or none.
    Optional,
}

const INPUT_TYPES: Takes = Takes::OneOf(&["commonjs", "module", "commonjs-typescript", "module-typescript"]);
const REJECTION_MODES: Takes = Takes::OneOf(&["throw", "strict", "warn", "warn-with-error-code", "none"]);

/// Names are separated by spaces. One that ends with `*` stands for all that begin so.
pub const TABLE: &[(Effect, Takes, &str)] = &[
    (Effect::Program, Takes::Text, "eval env-file env-file-if-exists watch-kill-signal watch-path"),
    (Effect::Program, Takes::Optional, "print"),
    (Effect::Program, Takes::Nothing, "check interactive node-version test watch watch-preserve-output"),
    (
        Effect::Agent,
        Takes::Text,
        "test-name-pattern test-reporter test-reporter-destination test-shard test-skip-pattern",
    ),
    (Effect::Agent, Takes::Number, "test-concurrency test-timeout"),
    (Effect::Agent, Takes::OneOf(&["worker", "process"]), "test-isolation"),
    (Effect::Agent, Takes::Nothing, "test-force-exit test-only test-update-snapshots"),
    (Effect::Nothing, Takes::Nothing, "experimental-test-module-mocks experimental-test-snapshots"),
    (Effect::Process, INPUT_TYPES, "input-type"),
    (Effect::Process, Takes::Number, "max-old-space-size max-semi-space-size stack-size"),
    (
        Effect::Engine,
        Takes::Optional,
        "allow-natives-syntax disallow-code-generation-from-strings experimental-wasm-* expose-gc expose-gc-as \
         gc-interval harmony* hash-seed interpreted-frames-native-stack jitless js-* no-opt optimize-for-size \
         perf-basic-prof perf-basic-prof-only-functions perf-prof random-seed trace-deopt trace-gc trace-opt",
    ),
    (
        Effect::Agent,
        Takes::Text,
        "conditions disable-warning experimental-loader import loader redirect-warnings require title",
    ),
    (
        Effect::Agent,
        Takes::Number,
        "max-http-header-size network-family-autoselection-attempt-timeout stack-trace-limit",
    ),
    (Effect::Agent, REJECTION_MODES, "unhandled-rejections"),
    (Effect::Agent, Takes::OneOf(&["ipv4first", "ipv6first", "verbatim"]), "dns-result-order"),
    (Effect::Agent, Takes::OneOf(&["delete", "throw"]), "disable-proto"),
    (
        Effect::Agent,
        Takes::Nothing,
        "deprecation enable-network-family-autoselection enable-source-maps insecure-http-parser \
         network-family-autoselection no-deprecation no-enable-source-maps no-network-family-autoselection \
         no-warnings throw-deprecation tls-max-v1.2 tls-max-v1.3 tls-min-v1.2 tls-min-v1.3 trace-deprecation \
         trace-warnings warnings",
    ),
    (
        Effect::Nothing,
        Takes::Nothing,
        "disable-sigusr1 experimental-abortcontroller experimental-detect-module experimental-fetch \
         experimental-global-customevent experimental-global-webcrypto experimental-import-meta-resolve \
         experimental-json-modules experimental-modules experimental-print-required-tla experimental-require-module \
         experimental-sqlite experimental-strip-types experimental-top-level-await experimental-transform-types \
         experimental-vm-modules experimental-web-worker experimental-websocket experimental-worker \
         no-experimental-repl-await no-experimental-sqlite no-experimental-webstorage no-force-async-hooks-checks \
         no-node-snapshot no-webstorage pending-deprecation require-module strip-types trace-exit trace-sigint \
         trace-uncaught",
    ),
    (Effect::Nothing, Takes::Text, "debug-port inspect-port inspect-publish-uid use-largepages v8-pool-size"),
];

pub const SHORT: &[(&str, &str)] = &[
    ("-C", "conditions"),
    ("-c", "check"),
    ("-i", "interactive"),
    ("-e", "eval"),
    ("-p", "print"),
    ("-pe", "print"),
    ("-r", "require"),
    ("-v", "node-version"),
];
