//! Starts a process. Until `exec` the child borrows this one's memory, so the cost does not grow with the heap.
//!
//! `posix_spawn` works the same way, but cannot change the user or a limit, or give a pidfd.
#![allow(unsafe_code, reason = "the child runs between clone and exec, where only system calls are allowed")]

use nix::errno::Errno;
use nix::libc::{self, c_char, c_int, c_void};
use nix::sys::resource::{Resource, getrlimit};
use std::ffi::CString;
use std::mem::MaybeUninit;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::ptr::null;

/// In [`Command::descriptors`]: `/dev/null` for the first three, and closed for the rest.
pub const NOTHING: RawFd = -1;

const DEFAULT_PATH: &[u8] = b"/usr/bin:/bin";
const STACK: usize = 64 << 10;
const LAST_SIGNAL: c_int = 64;
/// The size of the kernel's signal set.
const MASK_BYTES: usize = 8;

pub struct Command {
    pub file: CString,
    /// With the program's own name first.
    pub arguments: Vec<CString>,
    /// `NAME=value`
    pub environment: Vec<CString>,
    pub directory: Option<CString>,
    /// What the child gets as its descriptor of each index.
    pub descriptors: Vec<RawFd>,
    pub is_detached: bool,
    pub user: Option<u32>,
    pub group: Option<u32>,
}

/// All that the child needs, since it may not allocate.
struct Plan<'a> {
    command: &'a Command,
    candidates: Vec<CString>,
    /// With a free place in front, for the shell that runs a script that has no `#!` line.
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    descriptors: Vec<RawFd>,
    limit: libc::rlimit,
    failure: Option<Errno>,
}

/// The files to try, in the order of the child's own `PATH`.
fn candidates(command: &Command) -> Vec<CString> {
    let name = command.file.as_bytes();
    if name.contains(&b'/') {
        return vec![command.file.clone()];
    }
    let path = command.environment.iter().find_map(|variable| variable.as_bytes().strip_prefix(b"PATH="));
    let folders = path.unwrap_or(DEFAULT_PATH).split(|&byte| byte == b':');
    let join = |folder: &[u8]| CString::new([if folder.is_empty() { b"." } else { folder }, b"/", name].concat()).ok();
    folders.filter_map(join).collect()
}

/// The process's id and its pidfd. The caller must reap it.
pub fn launch(command: &Command) -> nix::Result<(i32, OwnedFd)> {
    keep_statuses();
    let hard = getrlimit(Resource::RLIMIT_NOFILE)?.1;
    let soft = heddle_runtime::descriptor_limit_at_start().min(hard);
    let arguments = command.arguments.iter().map(|argument| argument.as_ptr());
    let mut plan = Plan {
        command,
        candidates: candidates(command),
        arguments: [c"/bin/sh".as_ptr()].into_iter().chain(arguments).chain([null(), null()]).collect(),
        environment: command.environment.iter().map(|variable| variable.as_ptr()).chain([null()]).collect(),
        descriptors: command.descriptors.clone(),
        limit: libc::rlimit { rlim_cur: soft, rlim_max: hard },
        failure: None,
    };
    let mut stack = Box::<[u128]>::new_uninit_slice(STACK / size_of::<u128>());
    let mut pidfd: c_int = -1;
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_PIDFD | libc::SIGCHLD;
    // A change of user marks the memory that we share as not dumpable.
    let was_dumpable = (command.user.is_some() || command.group.is_some()) && nix::sys::prctl::get_dumpable()?;
    // None of our handlers may run in the child.
    let mask = set_signal_mask(!0);
    // SAFETY: this thread is suspended until the child calls `exec` or ends, so the stack and the plan outlive its use
    // of them, and nothing else uses this thread's `errno`.
    let pid = Errno::result(unsafe {
        libc::clone(in_child, stack.as_mut_ptr_range().end.cast(), flags, (&raw mut plan).cast(), &raw mut pidfd)
    });
    set_signal_mask(mask);
    if was_dumpable {
        _ = nix::sys::prctl::set_dumpable(true);
    }
    let pid = pid?;
    // SAFETY: the kernel made the descriptor for this call.
    let pidfd = (pidfd >= 0).then(|| unsafe { OwnedFd::from_raw_fd(pidfd) });
    match (plan.failure, pidfd) {
        (None, Some(pidfd)) => Ok((pid, pidfd)),
        // A kernel before 5.2 ignores the request for a pidfd.
        (failure, _) => {
            _ = crate::sys::kill(pid, libc::SIGKILL);
            while wait(pid, 0) == Err(Errno::EINTR) {}
            Err(failure.unwrap_or(Errno::ENOSYS))
        }
    }
}

/// The status of a child that has ended, which is thereby reaped. `nix` fails on a real-time signal.
pub fn wait(pid: i32, flags: c_int) -> nix::Result<Option<c_int>> {
    let mut status = 0;
    // SAFETY: the call fills one integer.
    Errno::result(unsafe { libc::waitpid(pid, &mut status, flags) }).map(|found| (found == pid).then_some(status))
}

/// If whoever started heddle ignored `SIGCHLD`, the kernel would throw every child's status away.
fn keep_statuses() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: a null action only reads, and the default action is always valid.
    ONCE.call_once(|| unsafe {
        let mut current = MaybeUninit::<libc::sigaction>::zeroed().assume_init();
        libc::sigaction(libc::SIGCHLD, null(), &mut current);
        if current.sa_sigaction == libc::SIG_IGN && !heddle_runtime::is_embedded() {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        }
    });
}

/// Returns the mask from before. The C library's call would leave out its own two signals.
fn set_signal_mask(mask: u64) -> u64 {
    let mut previous = 0u64;
    // SAFETY: both sets have the size given.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, libc::SIG_SETMASK, &mask, &mut previous, MASK_BYTES) };
    previous
}

extern "C" fn in_child(plan: *mut c_void) -> c_int {
    // SAFETY: `launch` passes its plan, and does not run meanwhile.
    let plan = unsafe { &mut *plan.cast::<Plan>() };
    plan.failure = Some(plan.prepare().err().unwrap_or_else(|| plan.execute()));
    127
}

/// These run in the child. They must not allocate, lock or panic.
impl Plan<'_> {
    fn prepare(&mut self) -> nix::Result<()> {
        let command = self.command;
        self.arrange_descriptors()?;
        // SAFETY: every pointer is to a local or into the plan. The raw calls change this process alone, whereas the
        // C library's would signal the parent's threads.
        unsafe {
            // The kernel's `sigaction`, all zeros, is the default action.
            for signal in 1..=LAST_SIGNAL {
                libc::syscall(libc::SYS_rt_sigaction, signal, &[0usize; 4], 0usize, MASK_BYTES);
            }
            if command.is_detached {
                libc::setsid();
            }
            libc::setrlimit(libc::RLIMIT_NOFILE, &self.limit);
            if let Some(directory) = &command.directory {
                Errno::result(libc::chdir(directory.as_ptr()))?;
            }
            if command.user.is_some() || command.group.is_some() {
                // Only root can drop its further groups, and only root needs to.
                libc::syscall(libc::SYS_setgroups, 0usize, 0usize);
            }
            for (call, id) in [(libc::SYS_setgid, command.group), (libc::SYS_setuid, command.user)] {
                if let Some(id) = id {
                    Errno::result(libc::syscall(call, id))?;
                }
            }
        }
        set_signal_mask(0);
        Ok(())
    }

    fn arrange_descriptors(&mut self) -> nix::Result<()> {
        let count = self.descriptors.len() as c_int;
        // SAFETY: the child has its own table of descriptors, and the only pointer is to a literal.
        unsafe {
            // A source must not be overwritten before its turn.
            for (target, source) in (0..).zip(&mut self.descriptors) {
                if (0..target).contains(source) {
                    *source = Errno::result(libc::fcntl(*source, libc::F_DUPFD_CLOEXEC, count))?;
                }
            }
            for (target, &source) in (0..).zip(&self.descriptors) {
                if source == NOTHING {
                    libc::close(target);
                    // Those below are open, so it gets this number.
                    if target <= libc::STDERR_FILENO {
                        Errno::result(libc::open(c"/dev/null".as_ptr(), libc::O_RDWR))?;
                    }
                    continue;
                }
                let kept =
                    if source == target { libc::fcntl(target, libc::F_SETFD, 0) } else { libc::dup2(source, target) };
                Errno::result(kept)?;
                // Programs expect their standard streams to block.
                if target <= libc::STDERR_FILENO {
                    libc::ioctl(target, libc::FIONBIO, &0);
                }
            }
            // Ours would close on `exec`, but not what heddle inherited or a library opened.
            if libc::syscall(libc::SYS_close_range, count, c_int::MAX, 0) != 0 {
                (count..self.limit.rlim_cur.min(1 << 16) as c_int).for_each(|descriptor| _ = libc::close(descriptor));
            }
        }
        Ok(())
    }

    /// Searches as `execvp` does. Returns only if no candidate can be run.
    fn execute(&mut self) -> Errno {
        let (arguments, environment) = (self.arguments.as_mut_ptr(), self.environment.as_ptr());
        let (mut last, mut was_denied) = (Errno::ENOENT, false);
        for file in &self.candidates {
            // SAFETY: both lists end with null, and `arguments` has at least three places.
            unsafe {
                libc::execve(file.as_ptr(), arguments.add(1), environment);
                if Errno::last() == Errno::ENOEXEC {
                    *arguments.add(1) = file.as_ptr();
                    libc::execve(*arguments, arguments, environment);
                    return Errno::ENOEXEC;
                }
            }
            last = Errno::last();
            match last {
                Errno::EACCES => was_denied = true,
                Errno::ENOENT | Errno::ENOTDIR | Errno::ESTALE | Errno::ENODEV | Errno::ETIMEDOUT => {}
                _ => return last,
            }
        }
        if was_denied { Errno::EACCES } else { last }
    }
}
