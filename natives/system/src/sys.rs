//! The system calls that have no safe wrapper.
#![allow(unsafe_code, reason = "descriptors that scripts name by number, signal handlers and raw calls")]

use heddle_runtime::Agent;
use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

/// A descriptor that something else owns. Calls on one that is not open fail with `EBADF`.
pub fn borrow(fd: i32) -> ManuallyDrop<File> {
    // SAFETY: it is never closed through this value, and -1, which `File` cannot hold, is replaced.
    ManuallyDrop::new(unsafe { File::from_raw_fd(if fd < 0 { i32::MAX } else { fd }) })
}

/// Whether the process was started with `fd`. Whatever heddle opens itself is marked close-on-exec.
pub fn is_inherited(fd: i32) -> bool {
    nix::fcntl::fcntl(&*borrow(fd), nix::fcntl::F_GETFD) == Ok(0)
}

pub fn close_inherited(fd: i32) -> nix::Result<()> {
    if !is_inherited(fd) {
        return Err(Errno::EBADF);
    }
    if fd <= libc::STDERR_FILENO {
        // Leaving the number free would send the console's output into the next file opened.
        let null = File::options().read(true).write(true).open("/dev/null").map_err(|_| Errno::last())?;
        // SAFETY: no Rust value owns a standard descriptor.
        return Errno::result(unsafe { libc::dup2(null.as_raw_fd(), fd) }).map(drop);
    }
    nix::unistd::close(ManuallyDrop::into_inner(borrow(fd)))
}

/// Whether an interrupted call is not to be repeated.
pub fn is_terminating() -> bool {
    Agent::try_current().is_some_and(|agent| agent.remote().is_terminating())
}

/// Waits until a descriptor that another program made non-blocking is ready.
pub fn wait_until(file: &File, ready: PollFlags) -> nix::Result<()> {
    match poll(&mut [PollFd::new(file.as_fd(), ready)], PollTimeout::NONE) {
        Err(Errno::EINTR) if is_terminating() => Err(Errno::EINTR),
        // The caller's next attempt reports whatever went wrong.
        _ => Ok(()),
    }
}

/// Termination ends the write, unless it has begun and `is_indivisible`.
pub fn write_all(mut file: &File, bytes: &[u8], is_indivisible: bool) -> io::Result<()> {
    let mut written = 0;
    while written < bytes.len() {
        match file.write(&bytes[written..]) {
            Ok(0) => return Err(Errno::EIO.into()),
            Ok(count) => written += count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => _ = wait_until(file, PollFlags::POLLOUT),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        if written < bytes.len() && !(is_indivisible && written > 0) && is_terminating() {
            return Err(Errno::EINTR.into());
        }
    }
    Ok(())
}

/// Repeats a call that a signal interrupted.
fn counted(mut call: impl FnMut() -> isize) -> nix::Result<usize> {
    loop {
        match Errno::result(call()) {
            Err(Errno::EINTR) if !is_terminating() => {}
            outcome => return outcome.map(isize::cast_unsigned),
        }
    }
}

/// Zero for what has no size, such as a pipe or a file in /proc.
pub fn size_of(file: &File) -> nix::Result<usize> {
    let mut status = MaybeUninit::<libc::stat>::uninit();
    // SAFETY: the call fills one `stat`. The C library's `fstat` takes a slower way, through an empty path.
    let status = unsafe {
        Errno::result(libc::syscall(libc::SYS_fstat, file.as_raw_fd(), status.as_mut_ptr()))?;
        status.assume_init()
    };
    Ok(if status.st_mode & libc::S_IFMT == libc::S_IFREG { status.st_size as usize } else { 0 })
}

/// One read into the spare capacity of `bytes`, which grows by the count returned.
pub fn read_more(file: &File, bytes: &mut Vec<u8>) -> nix::Result<usize> {
    append(libc::SYS_read, file, bytes)
}

/// As [`read_more`], for the `dirent64` records of a directory.
pub fn list_more(directory: &File, records: &mut Vec<u8>) -> nix::Result<usize> {
    append(libc::SYS_getdents64, directory, records)
}

fn append(syscall: libc::c_long, file: &File, bytes: &mut Vec<u8>) -> nix::Result<usize> {
    let spare = bytes.spare_capacity_mut();
    let length = spare.len().min(i32::MAX as usize);
    // SAFETY: both calls write within `spare` only.
    let count = counted(|| unsafe { libc::syscall(syscall, file.as_raw_fd(), spare.as_mut_ptr(), length) } as isize)?;
    // SAFETY: the call has filled that many bytes.
    unsafe { bytes.set_len(bytes.len() + count) };
    Ok(count)
}

/// Readies the spare capacity of `bytes` to be filled whole. A fault for each small page costs more than the read.
pub fn prefault(bytes: &mut Vec<u8>) {
    const PAGE: usize = 4096;
    const WORTHWHILE: usize = 2 << 20;
    let spare = bytes.spare_capacity_mut();
    if spare.len() >= WORTHWHILE {
        let skipped = spare.as_ptr().align_offset(PAGE);
        let pages = &mut spare[skipped..];
        for advice in [libc::MADV_HUGEPAGE, libc::MADV_POPULATE_WRITE] {
            // SAFETY: the pages are ours, and neither hint changes their contents. A kernel may refuse either.
            unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len() / PAGE * PAGE, advice) };
        }
    }
}

/// Parts of scripts' buffers, kept allocated while the kernel reads or fills them. Only the kernel touches them,
/// so a buffer that is detached meanwhile is harmless, and one that shrinks gives `EFAULT`.
#[derive(Default)]
pub struct Pinned {
    parts: Vec<libc::iovec>,
    stores: Vec<v8::SharedRef<v8::BackingStore>>,
}

// SAFETY: V8 counts references to a backing store atomically, and lets any thread free it.
unsafe impl Send for Pinned {}

impl Pinned {
    /// Adds `length` bytes of `view` from `offset`, or as many of them as it has.
    pub fn push(&mut self, view: v8::Local<v8::ArrayBufferView>, offset: usize, length: usize) {
        let length = length.min(view.byte_length().saturating_sub(offset));
        if let Some(store) = view.get_backing_store().filter(|_| length > 0) {
            self.parts.push(libc::iovec { iov_base: view.data().wrapping_byte_add(offset), iov_len: length });
            self.stores.push(store);
        }
    }

    /// A `position` of -1 is the file's own.
    pub fn read(&self, file: &File, position: i64) -> nix::Result<usize> {
        let count = self.parts.len().min(libc::UIO_MAXIOV as usize) as i32;
        // SAFETY: each part lies in a store that `self` keeps allocated.
        counted(|| unsafe { libc::preadv2(file.as_raw_fd(), self.parts.as_ptr(), count, position, 0) })
    }

    pub fn write(&self, file: &File, position: i64) -> nix::Result<usize> {
        let mut total = 0;
        for parts in self.parts.chunks(libc::UIO_MAXIOV as usize) {
            let at = if position < 0 { -1 } else { position.saturating_add(total as i64) };
            // SAFETY: as in `read`.
            match counted(|| unsafe { libc::pwritev2(file.as_raw_fd(), parts.as_ptr(), parts.len() as i32, at, 0) }) {
                Ok(count) if count == parts.iter().map(|part| part.iov_len).sum() => total += count,
                Ok(count) => return Ok(total + count),
                Err(error) if total == 0 => return Err(error),
                Err(_) => break,
            }
        }
        Ok(total)
    }
}

/// Makes `target` share the blocks of `source`, where the file system can.
pub fn clone_file(source: &File, target: &File) -> nix::Result<()> {
    // SAFETY: the request takes a descriptor, not a pointer.
    Errno::result(unsafe { libc::ioctl(target.as_raw_fd(), libc::FICLONE, source.as_raw_fd()) }).map(drop)
}

/// A terminal's columns and rows.
pub fn window_size(fd: i32) -> Option<(u16, u16)> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the request fills one `winsize`.
    (unsafe { libc::ioctl(fd, libc::TIOCGWINSZ, &raw mut size) } == 0).then_some((size.ws_col, size.ws_row))
}

pub fn priority(pid: u32) -> nix::Result<i32> {
    // SAFETY: takes no pointer. The raw call returns 20 minus the value, so -1 always means failure.
    Errno::result(unsafe { libc::syscall(libc::SYS_getpriority, libc::PRIO_PROCESS, pid) }).map(|raw| 20 - raw as i32)
}

pub fn set_priority(pid: u32, value: i32) -> nix::Result<()> {
    // SAFETY: takes no pointer.
    Errno::result(unsafe { libc::setpriority(libc::PRIO_PROCESS, pid, value) }).map(drop)
}

/// Unlike `nix`'s, takes any number, real-time signals included.
pub fn kill(pid: i32, signal: i32) -> nix::Result<()> {
    // SAFETY: takes no pointer.
    Errno::result(unsafe { libc::kill(pid, signal) }).map(drop)
}

static SIGNAL_PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn forward(signal: i32) {
    let errno = Errno::last_raw();
    // When the pipe is full the signal is dropped, as the kernel merges repeats.
    let _ = nix::unistd::write(&*borrow(SIGNAL_PIPE.load(Ordering::Relaxed)), &[signal as u8]);
    Errno::set_raw(errno);
}

const FAULTS: [Signal; 4] = [Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGFPE, Signal::SIGILL];

type FaultHandler = extern "C" fn(i32, *mut libc::siginfo_t, *mut libc::c_void);

/// By signal: who handled a fault before a script listened for it, as WebAssembly's traps are.
static FAULT_HANDLERS: [OnceLock<FaultHandler>; 32] = [const { OnceLock::new() }; 32];

/// A real fault would only recur after `forward`, so it goes where it went before. Scripts hear of those that were sent.
extern "C" fn forward_unless_fault(signal: i32, info: *mut libc::siginfo_t, context: *mut libc::c_void) {
    // SAFETY: the kernel gives a valid `info` to a handler that has SA_SIGINFO.
    if unsafe { (*info).si_code } <= 0 {
        forward(signal);
    } else if let Some(handler) = FAULT_HANDLERS[signal as usize].get() {
        handler(signal, info, context);
    } else {
        // SAFETY: is safe in a handler. The fault recurs on return, and ends the process.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

/// Stands in front of the handler that `signal` has now.
fn fault_action(signal: Signal) -> SigAction {
    // SAFETY: zeroes are a valid `sigaction`, a null action only reads, and with SA_SIGINFO a handler has this type.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal as i32, std::ptr::null(), &mut current);
        let others = [libc::SIG_DFL, libc::SIG_IGN, forward_unless_fault as FaultHandler as usize];
        if current.sa_flags & libc::SA_SIGINFO != 0 && !others.contains(&current.sa_sigaction) {
            _ = FAULT_HANDLERS[signal as usize].set(std::mem::transmute::<usize, FaultHandler>(current.sa_sigaction));
        }
    }
    let flags = SaFlags::SA_RESTART | SaFlags::SA_ONSTACK;
    SigAction::new(SigHandler::SigAction(forward_unless_fault), flags, SigSet::empty())
}

/// From now on, `signal` writes its number to `pipe`. Returns a function that undoes this.
pub fn forward_signal(signal: Signal, pipe: &'static impl AsRawFd) -> nix::Result<Box<dyn FnOnce()>> {
    SIGNAL_PIPE.store(pipe.as_raw_fd(), Ordering::Relaxed);
    let action = if FAULTS.contains(&signal) {
        fault_action(signal)
    } else {
        SigAction::new(SigHandler::Handler(forward), SaFlags::SA_RESTART, SigSet::empty())
    };
    // SAFETY: both call only `write`, `signal` and an earlier handler, which are safe in a handler.
    let previous = unsafe { sigaction(signal, &action) }?;
    // SAFETY: puts back what the kernel reported.
    Ok(Box::new(move || _ = unsafe { sigaction(signal, &previous) }))
}

/// Makes `signal` go back to its default action once its present handler has run.
pub fn catch_only_once(signal: Signal) {
    // SAFETY: zeroes are a valid `sigaction`, a null action only reads, and the handler stays what it was.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        if libc::sigaction(signal as i32, std::ptr::null(), &mut current) == 0 {
            current.sa_flags |= libc::SA_RESETHAND;
            libc::sigaction(signal as i32, &current, std::ptr::null_mut());
        }
    }
}

/// The version of the C library that is running.
pub fn glibc_version() -> String {
    // SAFETY: the call gives a constant string that ends with NUL.
    unsafe { std::ffi::CStr::from_ptr(libc::gnu_get_libc_version()) }.to_string_lossy().into_owned()
}

/// Makes `signal` do nothing, unless it is already handled.
pub fn ignore_if_default(signal: Signal) {
    // SAFETY: zeroes are a valid `sigaction`, a null action only reads, and ignoring runs no code.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        if libc::sigaction(signal as i32, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_DFL
        {
            libc::signal(signal as i32, libc::SIG_IGN);
        }
    }
}

/// Makes `signal` run `handler` once, unless it is already handled or ignored. `handler` must be safe in a signal.
pub fn handle_once_if_default(signal: Signal, handler: extern "C" fn(i32)) {
    let action = SigAction::new(SigHandler::Handler(handler), SaFlags::SA_RESETHAND, SigSet::empty());
    // SAFETY: zeroes are a valid `sigaction`, a null action only reads, and the caller answers for `handler`.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        if libc::sigaction(signal as i32, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_DFL
        {
            _ = sigaction(signal, &action);
        }
    }
}
