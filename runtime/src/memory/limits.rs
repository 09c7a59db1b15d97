//! How much memory an agent may use.

use nix::sys::resource::{Resource, getrlimit};
use once_cell::sync::{Lazy, OnceCell};
use std::fs::read_to_string;
use std::path::Path;

const MIB: usize = 1 << 20;
/// A thread's stack also holds the native code that a script calls at its deepest.
const NATIVE_STACK: usize = 2 * MIB;

/// In bytes.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Limits {
    pub old_generation: usize,
    pub young_generation: usize,
    pub stack: usize,
    pub array_buffers: usize,
}

/// What the command line asks for in place of the defaults, in bytes.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub old_generation: Option<usize>,
    pub young_generation: Option<usize>,
    pub stack: Option<usize>,
}

static CHOSEN: OnceCell<Sizes> = OnceCell::new();

/// Call this before the first agent starts.
pub fn choose_sizes(sizes: Sizes) {
    _ = CHOSEN.set(sizes);
}

fn chosen() -> Sizes {
    CHOSEN.get().copied().unwrap_or_default()
}

impl Default for Limits {
    fn default() -> Self {
        let memory = available_memory();
        Self {
            // From 2 GiB on, V8 maps its built-ins again for the isolate, which costs start time and 2 MiB.
            old_generation: chosen().old_generation.unwrap_or((memory / 2).min(2000 * MIB)),
            young_generation: chosen().young_generation.unwrap_or((memory / 32).min(96 * MIB)),
            stack: chosen().stack.unwrap_or(4 * MIB),
            array_buffers: memory / 4 * 3,
        }
        .viable()
    }
}

impl Limits {
    /// For the process's first thread, whose stack is not ours to choose.
    pub fn for_main() -> Self {
        let given = getrlimit(Resource::RLIMIT_STACK).map_or(0, |(soft, _)| soft as usize);
        let usual = Self::default();
        let stack = usual.stack.min(given.saturating_sub(NATIVE_STACK));
        let old_generation = chosen().old_generation.unwrap_or((available_memory() / 2).min(4096 * MIB));
        Self { old_generation, stack, ..usual }.viable()
    }

    /// Raises what is too small for an isolate to start, since V8 would abort the process.
    pub fn viable(self) -> Self {
        Self {
            old_generation: self.old_generation.clamp(4 * MIB, 1 << 40),
            young_generation: self.young_generation.clamp(3 * MIB, 1 << 32),
            stack: self.stack.clamp(MIB / 4, 1024 * MIB),
            array_buffers: self.array_buffers.max(MIB / 4),
        }
    }

    /// Address space for compiled code. The less each isolate takes, the more of them fit close to V8's built-ins.
    pub fn code_range(&self) -> usize {
        (self.old_generation / 16 / MIB).clamp(128, 512) * MIB
    }

    pub fn thread_stack(&self) -> usize {
        self.stack + NATIVE_STACK
    }
}

/// The machine's memory, or the limit of this process's cgroup if that is lower.
pub fn available_memory() -> usize {
    static BYTES: Lazy<usize> = Lazy::new(|| {
        let machine = nix::sys::sysinfo::sysinfo().map_or(usize::MAX, |system| system.ram_total() as usize);
        let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
        cgroup_memory(&groups, Path::new("/sys/fs/cgroup")).map_or(machine, |limit| limit.min(machine))
    });
    *BYTES
}

/// How many memory mappings the kernel allows a process.
pub fn most_mappings() -> usize {
    static MOST: Lazy<Option<usize>> =
        Lazy::new(|| read_to_string("/proc/sys/vm/max_map_count").ok()?.trim().parse().ok());
    MOST.unwrap_or(usize::MAX)
}

/// The lowest limit from the process's group up to the root, which is all that a container sees.
fn cgroup_memory(groups: &str, mount: &Path) -> Option<usize> {
    let path_after = |marker| groups.lines().find_map(|line| Some(line.split_once(marker)?.1));
    // Past `memory.high` the kernel slows the process to a crawl, so that is as much a limit as `memory.max`.
    let (mount, group, files): (_, _, &[_]) = match path_after(":memory:/") {
        Some(group) => (mount.join("memory"), group, &["memory.limit_in_bytes"]),
        None => (mount.to_owned(), path_after("0::/")?, &["memory.max", "memory.high"]),
    };
    let limit = &|group: &Path, file: &str| read_to_string(mount.join(group).join(file)).ok()?.trim().parse().ok();
    Path::new(group).ancestors().flat_map(|group| files.iter().filter_map(move |file| limit(group, file))).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(groups: &str, version: &str) -> Option<usize> {
        cgroup_memory(
            groups,
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/memory/fixtures/cgroup").join(version),
        )
    }

    #[test]
    fn version_2_takes_the_lowest_limit_on_the_way_up() {
        assert_eq!(limit("0::/pod/app\n", "v2"), Some(256 * MIB));
        assert_eq!(limit("0::/\n", "v2"), None);
    }

    #[test]
    fn version_2_takes_the_throttling_limit_too() {
        assert_eq!(limit("0::/pod/throttled\n", "v2"), Some(128 * MIB));
    }

    #[test]
    fn version_1_finds_a_containers_limit_at_the_root() {
        assert_eq!(limit("5:cpu:/docker/a\n4:memory:/docker/a\n0::/\n", "v1"), Some(512 * MIB));
    }
}
