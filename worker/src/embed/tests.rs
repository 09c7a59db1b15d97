use super::{Limits, Options, Outcome, Script};
use serde_json::json;
use std::time::Duration;

#[path = "../../examples/embed.rs"]
mod example;

fn eval(source: &str) -> Script {
    Script::eval(source, Options::default()).unwrap()
}

fn report_of(script: Script) -> String {
    match script.wait() {
        Outcome::Failed(report) => report,
        other => panic!("expected a failure, not {other:?}"),
    }
}

#[test]
fn the_example_runs() {
    example::main().unwrap();
}

#[test]
fn several_scripts_answer_at_once_and_in_order() {
    let echo =
        "await new Promise((done) => setTimeout(done, 5)); let n = 0; onmessage = (e) => postMessage([n++, e.data])";
    let scripts = [eval(echo), eval(echo), eval(echo)];
    let message = |i| json!({ "실": i, "__proto__": [null, 1.5] });
    (0..100).for_each(|i| scripts.iter().for_each(|script| script.send(&message(i))));
    for script in scripts {
        (0..100).for_each(|i| assert_eq!(script.recv(), Some(json!([i, message(i)]))));
        assert_eq!(script.recv_timeout(Duration::from_millis(1)), None);
        assert!(!script.has_ended());
        assert_eq!(script.wait(), Outcome::Exited(0));
    }
}

#[test]
fn exit_ends_only_the_script_and_loses_no_message() {
    let options =
        Options { args: vec!["a b".into()], env: Some(vec![("ONLY".into(), "1".into())]), ..Options::default() };
    let script = Script::eval("postMessage([process.argv.at(-1), process.env]); process.exit(7)", options).unwrap();
    assert_eq!(script.recv(), Some(json!(["a b", { "ONLY": "1" }])));
    assert_eq!(script.recv(), None);
    assert!(script.has_ended());
    assert_eq!(script.wait(), Outcome::Exited(7));
    assert_eq!(eval("await new Promise(() => {})").wait(), Outcome::Exited(13));
}

#[test]
fn failures_come_with_their_reports() {
    for (source, expected) in [
        ("setTimeout(() => { throw new RangeError('torn'); })", "RangeError: torn"),
        ("Promise.reject(new Error('lost'))", "lost"),
        ("const = 1", "SyntaxError"),
        ("new Worker('data:text/javascript,throw new Error(`below`)')", "below"),
        ("process.abort()", "not supported"),
        ("process.kill(process.pid)", "EPERM"),
        ("postMessage(1n)", "BigInt"),
        ("const text = 'x'.repeat(2 ** 20); for (;;) postMessage(text)", "has not read yet"),
    ] {
        let script = eval(source);
        while !script.has_ended() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let report = report_of(script);
        assert!(report.contains(expected), "{source}: {report}");
    }
    assert!(report_of(Script::start("absent.mjs", Options::default()).unwrap()).contains("absent.mjs"));
}

#[test]
fn stop_ends_a_loop_and_frees_what_workers_held() {
    let holder = "navigator.locks.request('held', () => { postMessage(0); for (;;); })";
    let script =
        eval(&format!("new Worker(`data:text/javascript,{holder}`).onmessage = () => {{ postMessage(0); for (;;); }}"));
    assert_eq!(script.recv(), Some(json!(0)));
    script.stop();
    assert_eq!(script.wait(), Outcome::Stopped);
    let next = eval("setInterval(() => {}, 1000); await navigator.locks.request('held', () => postMessage('free'))");
    assert_eq!(next.recv(), Some(json!("free")));
}

#[test]
fn a_shared_worker_lives_while_the_script_does() {
    let script = eval(
        "const { port } = new SharedWorker('data:text/javascript,onconnect = ({ source }) => source.onmessage = () => source.postMessage(1)');
        port.onmessage = ({ data }) => postMessage(data);
        setTimeout(() => port.postMessage(0), 100);",
    );
    assert_eq!(script.recv(), Some(json!(1)));
    assert_eq!(script.wait(), Outcome::Exited(0));
}

#[test]
fn a_memory_limit_ends_only_the_script() {
    let options = Options { limits: Limits { old_generation: 16 << 20, ..Limits::default() }, ..Options::default() };
    let script = Script::eval("for (const kept = []; ; ) kept.push({ kept: [1, 2, 3] })", options).unwrap();
    assert_eq!(script.wait(), Outcome::OutOfMemory);
}

#[test]
fn a_blocked_script_is_stopped_and_no_signal_handler_stays() {
    use nix::sys::signal::{SigSet, Signal};
    let is_caught = |signal: i32| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(mask.trim(), 16).unwrap() >> (signal - 1) & 1 == 1
    };
    let pipe = std::env::temp_dir().join(format!("heddle-silent-{}", std::process::id()));
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    // A script's thread inherits this.
    SigSet::all().thread_block().unwrap();
    let script = eval(&format!("import fs from 'node:fs'; postMessage(0); fs.readFileSync({pipe:?})"));
    script.recv().unwrap();
    std::thread::sleep(Duration::from_millis(50));
    script.stop();
    assert_eq!(script.wait(), Outcome::Stopped);
    std::fs::remove_file(pipe).unwrap();
    assert!(!is_caught(nix::libc::SIGRTMAX()));
    // Other tests may be stopping scripts too.
    assert!((0..1000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        !is_caught(Signal::SIGURG as i32)
    }));
}
