//! The natives of a running test. `js/bindings/load.d.ts` describes them.

mod collector;
mod cookies;
mod folder_lock;
mod out;
mod pacer;
mod samples;
mod texts;

use crate::metric::Statistic;
use crate::publish::{Outputs, publish};
use collector::Collector;
use heddle_runtime::bind::{Binding, Bytes, Call, Error, List, Result};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::de::DeserializeOwned;

pub const BINDINGS: &[Binding] = &[
    crate::html::BINDING,
    Binding {
        name: "load",
        install: |exports| {
            exports.function("declare", declare);
            exports.function("admit", admit);
            exports.function("configure", configure);
            exports.function("adjustOutputs", adjust_outputs);
            exports.function("setSettings", set_settings);
            exports.function("settings", settings);
            exports.function("pendingRequests", pending_requests);
            exports.function("closest", closest);
            exports.function("openTimeline", open_timeline);
            exports.function("closeTimeline", close_timeline);
            exports.function("progress", progress);
            exports.function("abortingThreshold", aborting_threshold);
            exports.function("summaryData", summary_data);
            exports.function("finish", finish);
            exports.function("openStreams", out::open);
            exports.function("encodeMetrics", out::encode);
            exports.function("unwrittenSamples", out::unwritten);
            exports.function("streamLosses", out::losses);
            exports.function("attach", samples::attach);
            exports.function("route", samples::route);
            exports.function("flush", samples::flush);
            exports.function("forgetRoutes", samples::forget_routes);
            exports.function("createJar", cookies::create);
            exports.function("storeCookie", cookies::store);
            exports.function("cookiesFor", cookies::header);
            exports.function("findTexts", texts::find);
            exports.function("keepTexts", texts::keep);
            exports.function("readText", texts::read);
            exports.function("lockFolder", folder_lock::lock);
            exports.function("unlockFolder", folder_lock::unlock);
            exports.function("md4", md4);
            exports.function("startPacer", pacer::start);
            exports.function("wakeAfter", pacer::wake_after);
        },
    },
];

/// All agents feed this one, a batch at a time.
static COLLECTOR: Mutex<Option<Collector>> = Mutex::new(None);

/// Makes this process a load test.
pub fn prepare(outputs: Outputs) {
    *COLLECTOR.lock() = Some(Collector::new(outputs));
}

fn collector() -> Result<MappedMutexGuard<'static, Collector>> {
    MutexGuard::try_map(COLLECTOR.lock(), Option::as_mut).map_err(|_| {
        Error::new("heddle/load keeps metrics only in a load test: run this with `heddle load FILE`")
            .code("ERR_NOT_A_LOAD_TEST")
    })
}

fn json_arg<T: DeserializeOwned>(call: &mut Call, index: i32) -> Result<T> {
    serde_json::from_str(&call.arg::<String>(index)?).map_err(|error| Error::type_error(error.to_string()))
}

fn declare(call: &mut Call) -> Result<()> {
    let (name, kind, unit) = json_arg(call, 0)?;
    collector()?.declare(name, kind, unit).map_err(Error::type_error)
}

fn admit(call: &mut Call) -> Result<()> {
    let (name, value): (String, String) = (call.arg(0)?, call.arg(1)?);
    let limit: u32 = call.arg(2)?;
    let known = collector()?.admit(name, value, limit as usize);
    match known {
        Ok(()) => call.reply(true),
        Err(values) => call.reply(values.map(List)),
    }
}

fn configure(call: &mut Call) -> Result<()> {
    let (thresholds, trend_stats) = (json_arg(call, 0)?, json_arg(call, 1)?);
    let refusal = collector()?.configure(thresholds, trend_stats).err();
    call.reply(refusal)
}

fn adjust_outputs(call: &mut Call) -> Result<()> {
    let adjustments = json_arg(call, 0)?;
    let refusal = collector()?.adjust(adjustments).err();
    call.reply(refusal)
}

/// k6/crypto has it, and OpenSSL only in its legacy provider.
fn md4(call: &mut Call) -> Result<()> {
    let digest = <md4::Md4 as md4::Digest>::digest(call.bytes(0)?);
    call.reply(Bytes(digest.to_vec()))
}

fn set_settings(call: &mut Call) -> Result<()> {
    let settings = call.arg(0)?;
    collector()?.settings = settings;
    Ok(())
}

fn settings(call: &mut Call) -> Result<()> {
    let settings = collector()?.settings.clone();
    call.reply(settings)
}

fn pending_requests(call: &mut Call) -> Result<()> {
    let count = collector()?.pending_requests;
    call.reply(count)
}

fn closest(call: &mut Call) -> Result<()> {
    let (word, List::<String>(candidates)): (String, _) = (call.arg(0)?, call.arg(1)?);
    call.reply(collector::closest(&word, candidates.iter()))
}

fn open_timeline(call: &mut Call) -> Result<()> {
    let start = call.arg(0)?;
    collector()?.open_timeline(start);
    Ok(())
}

fn close_timeline(_: &mut Call) -> Result<()> {
    collector()?.is_timeline_open = false;
    Ok(())
}

fn progress(call: &mut Call) -> Result<()> {
    let figures = [
        ("iterations", Statistic::Count),
        ("dropped_iterations", Statistic::Count),
        ("http_reqs", Statistic::Count),
        ("http_req_failed", Statistic::Rate),
        ("http_req_duration", Statistic::Percentile(95.0)),
    ];
    let collector = collector()?;
    let values = figures.map(|(metric, statistic)| collector.get(metric, statistic));
    drop(collector);
    call.reply(List(values.to_vec()))
}

fn aborting_threshold(call: &mut Call) -> Result<()> {
    let elapsed = call.arg(0)?;
    let broken = collector()?.aborting_threshold(elapsed);
    call.reply(broken)
}

fn summary_data(call: &mut Call) -> Result<()> {
    let run = json_arg(call, 0)?;
    let collector = collector()?;
    let results = collector.results(run);
    let verdict = crate::verdict::judge(&results, &collector.outputs);
    let rank = |metric: &str, tags: &_| collector.rank_of(metric, tags);
    let data = crate::k6_summary::for_handler(&results, &verdict, &collector.outputs, rank);
    drop(collector);
    call.reply(data.to_string())
}

fn finish(call: &mut Call) -> Result<()> {
    let (run, is_summary_replaced): (_, Option<bool>) = (json_arg(call, 0)?, call.arg(1)?);
    let mut collector = collector()?;
    collector.outputs.is_summary_replaced = is_summary_replaced.unwrap_or(false);
    let results = collector.results(run);
    let status = publish(&results, &collector.outputs);
    drop(collector);
    call.reply(status)
}
