//! Facts about this process and this isolate's heap.

mod credentials;
pub mod title;

use crate::errno::During;
use heddle_runtime::bind::{Call, Exports, List, Record, Result};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::stat::{Mode, umask};
use nix::sys::time::TimeValLike;
use nix::time::{ClockId, clock_gettime};
use nix::unistd;
use parking_lot::Mutex;
use std::ffi::CString;
use std::path::PathBuf;
use v8::fast_api::{CFunction, CFunctionInfo, Int64Representation, Type};

/// The working directory, as last seen. `path.resolve` asks for it all the time.
static DIRECTORY: Mutex<Option<String>> = Mutex::new(None);

pub fn install(exports: &mut Exports) {
    credentials::install(exports);
    exports.function("execve", execve);
    exports.function("fact", fact);
    exports.function("cwd", |call| {
        let mut known = DIRECTORY.lock();
        let directory = match known.clone() {
            Some(directory) => directory,
            None => known.insert(text(std::env::current_dir().during("getcwd")?)).clone(),
        };
        drop(known);
        call.reply(directory)
    });
    exports.function("chdir", |call| {
        let target = PathBuf::from(call.arg::<String>(0)?);
        let current = std::env::current_dir().unwrap_or_default();
        let mut known = DIRECTORY.lock();
        *known = None;
        unistd::chdir(&target).between("chdir", &[&current, &target])
    });
    exports.function("setUmask", |call| {
        let mask = Mode::from_bits_truncate(call.arg(0)?);
        call.reply(umask(mask).bits())
    });
    exports.function("title", |call| call.reply(title::get()));
    exports.function("setTitle", |call| call.arg(0).map(title::set));
    exports.function("status", status);
    exports.fast_function("clock", |call| call.reply(v8::BigInt::new_from_i64(call.scope, clock())), FAST_CLOCK);
    exports.function("uptime", |call| call.reply(heddle_runtime::uptime().as_secs_f64()));
    exports.function("usage", usage);
    exports.function("residentBytes", resident_bytes);
    exports.function("heapStatistics", heap_statistics);
    exports.function("heapSpaces", heap_spaces);
    exports.function("abort", |_| {
        crate::terminal::restore();
        std::process::abort()
    });
}

pub fn text(path: PathBuf) -> String {
    path.to_string_lossy().into_owned()
}

/// Returns only if the program cannot be run. Every descriptor that heddle opened closes by itself.
fn execve(call: &mut Call) -> Result<()> {
    let path: String = call.arg(0)?;
    let to_c = |text: String| CString::new(text).during("execve");
    let to_list = |List(items): List<String>| items.into_iter().map(to_c).collect::<Result<Vec<_>>>();
    let (arguments, environment) = (to_list(call.arg(1)?)?, to_list(call.arg(2)?)?);
    crate::terminal::restore();
    unistd::execve(&to_c(path.clone())?, &arguments, &environment).map(drop).at("execve", path.as_ref())
}

fn fact(call: &mut Call) -> Result<()> {
    match call.arg::<String>(0)?.as_str() {
        "uid" => call.reply(unistd::getuid().as_raw()),
        "euid" => call.reply(unistd::geteuid().as_raw()),
        "gid" => call.reply(unistd::getgid().as_raw()),
        "egid" => call.reply(unistd::getegid().as_raw()),
        "groups" => call.reply(List(unistd::getgroups().during("getgroups")?.iter().map(|id| id.as_raw()).collect())),
        "glibc" => call.reply(crate::sys::glibc_version()),
        "memoryLimit" => call.reply(heddle_runtime::available_memory()),
        _ => Ok(()),
    }
}

/// One field of the kernel's report on this process.
fn status(call: &mut Call) -> Result<()> {
    let field: String = call.arg(0)?;
    let report = std::fs::read_to_string("/proc/self/status").during("read")?;
    call.reply(report.lines().find_map(|line| line.strip_prefix(&field)?.strip_prefix(':')).map(str::trim))
}

/// Nanoseconds on the monotonic clock, which every Linux has. It ignores the receiver that a fast call passes.
extern "C" fn clock() -> i64 {
    clock_gettime(ClockId::CLOCK_MONOTONIC).map_or(0, |now| now.num_nanoseconds())
}

const FAST_CLOCK: &[CFunction] = &[CFunction::new(
    clock as _,
    &CFunctionInfo::new(Type::Int64.as_info(), &[Type::V8Value.as_info()], Int64Representation::BigInt),
)];

fn usage(call: &mut Call) -> Result<()> {
    if call.arg(0)? {
        return call.reply(heddle_runtime::agent_cpu_time());
    }
    let usage = getrusage(UsageWho::RUSAGE_SELF).during("getrusage")?;
    let (user, system) = (usage.user_time().num_microseconds(), usage.system_time().num_microseconds());
    if !call.arg::<bool>(1)? {
        return call.reply((user, system));
    }
    call.reply(Record(vec![
        ("userCPUTime", user),
        ("systemCPUTime", system),
        ("maxRSS", usage.max_rss()),
        ("sharedMemorySize", usage.shared_integral()),
        ("unsharedDataSize", usage.unshared_data_integral()),
        ("unsharedStackSize", usage.unshared_stack_integral()),
        ("minorPageFault", usage.minor_page_faults()),
        ("majorPageFault", usage.major_page_faults()),
        ("swappedOut", usage.full_swaps()),
        ("fsRead", usage.block_reads()),
        ("fsWrite", usage.block_writes()),
        ("ipcSent", usage.ipc_sends()),
        ("ipcReceived", usage.ipc_receives()),
        ("signalsCount", usage.signals()),
        ("voluntaryContextSwitches", usage.voluntary_context_switches()),
        ("involuntaryContextSwitches", usage.involuntary_context_switches()),
    ]))
}

/// Some pools ask after every task, so the file stays open.
fn resident_bytes(call: &mut Call) -> Result<()> {
    static REPORT: once_cell::sync::OnceCell<std::fs::File> = once_cell::sync::OnceCell::new();
    let file = REPORT.get_or_try_init(|| std::fs::File::open("/proc/self/statm")).during("open")?;
    let mut report = [0; 128];
    let length = nix::sys::uio::pread(file, &mut report, 0).during("read")?;
    let pages: Option<i64> = String::from_utf8_lossy(&report[..length]).split(' ').nth(1).and_then(|n| n.parse().ok());
    let page_size = unistd::sysconf(unistd::SysconfVar::PAGE_SIZE).during("sysconf")?;
    call.reply(pages.zip(page_size).map(|(pages, size)| pages * size))
}

fn heap_statistics(call: &mut Call) -> Result<()> {
    let heap = call.scope.get_heap_statistics();
    if !call.arg::<bool>(0)? {
        return call.reply((heap.total_heap_size(), heap.used_heap_size(), heap.external_memory()));
    }
    call.reply(Record(vec![
        ("total_heap_size", heap.total_heap_size()),
        ("total_heap_size_executable", heap.total_heap_size_executable()),
        ("total_physical_size", heap.total_physical_size()),
        ("total_available_size", heap.total_available_size()),
        ("used_heap_size", heap.used_heap_size()),
        ("heap_size_limit", heap.heap_size_limit()),
        ("malloced_memory", heap.malloced_memory()),
        ("peak_malloced_memory", heap.peak_malloced_memory()),
        ("does_zap_garbage", heap.does_zap_garbage().into()),
        ("number_of_native_contexts", heap.number_of_native_contexts()),
        ("number_of_detached_contexts", heap.number_of_detached_contexts()),
        ("total_global_handles_size", heap.total_global_handles_size()),
        ("used_global_handles_size", heap.used_global_handles_size()),
        ("external_memory", heap.external_memory()),
        ("total_allocated_bytes", heap.total_allocated_bytes() as usize),
    ]))
}

fn heap_spaces(call: &mut Call) -> Result<()> {
    let spaces = (0..call.scope.number_of_heap_spaces()).filter_map(|index| {
        let space = call.scope.get_heap_space_statistics(index)?;
        let name = space.space_name().to_string_lossy().into_owned();
        let (size, used) = (space.space_size(), space.space_used_size());
        Some((name, size, used, space.space_available_size(), space.physical_space_size()))
    });
    let spaces = List(spaces.collect());
    call.reply(spaces)
}
