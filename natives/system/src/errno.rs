//! Failed system calls, as errors with Node's codes and messages.

use heddle_runtime::bind::{Error, Exports, List, Result};
use nix::errno::Errno;
use std::path::Path;

pub fn install(exports: &mut Exports) {
    exports.function("list", |call| {
        let known = (1..256).map(Errno::from_raw).filter(|&errno| errno != Errno::UnknownErrno);
        call.reply(List(known.map(|errno| (errno as i32, code(errno), description(errno))).collect()))
    });
}

fn code(errno: Errno) -> String {
    match errno {
        Errno::EOPNOTSUPP => "ENOTSUP".into(),
        Errno::UnknownErrno => "UNKNOWN".into(),
        _ => format!("{errno:?}"),
    }
}

/// Programs match on these words, so where libuv's differ from the C library's, they are libuv's.
fn description(errno: Errno) -> String {
    String::from(match errno {
        Errno::EADDRNOTAVAIL => "address not available",
        Errno::EAGAIN => "resource temporarily unavailable",
        Errno::EBADF => "bad file descriptor",
        Errno::EBUSY => "resource busy or locked",
        Errno::EEXIST => "file already exists",
        Errno::EFAULT => "bad address in system call argument",
        Errno::EISDIR => "illegal operation on a directory",
        Errno::ELOOP => "too many symbolic links encountered",
        Errno::ENAMETOOLONG => "name too long",
        Errno::ENOMEM => "not enough memory",
        Errno::ENOTTY => "inappropriate ioctl for device",
        Errno::EOPNOTSUPP => "operation not supported on socket",
        Errno::ESPIPE => "invalid seek",
        Errno::ETXTBSY => "text file is busy",
        Errno::EXDEV => "cross-device link not permitted",
        _ => return errno.desc().to_lowercase(),
    })
}

#[cold]
fn system_error(error: std::io::Error, syscall: &'static str, paths: &[&Path]) -> Error {
    let errno = error.raw_os_error().map_or(Errno::EINVAL, Errno::from_raw);
    let code = code(errno);
    let places: Vec<_> = paths.iter().map(|path| format!(" '{}'", path.display())).collect();
    let message = format!("{code}: {}, {syscall}{}", description(errno), places.join(" ->"));
    let error = Error::new(message).with_number("errno", -(errno as i32)).code(code).with_text("syscall", syscall);
    let named = ["path", "dest"].into_iter().zip(paths);
    named.fold(error, |error, (key, path)| error.with_text(key, path.display().to_string()))
}

/// Names the call that failed, and its paths.
pub trait During<T>: Sized {
    fn between(self, syscall: &'static str, paths: &[&Path]) -> Result<T>;

    fn during(self, syscall: &'static str) -> Result<T> {
        self.between(syscall, &[])
    }

    fn at(self, syscall: &'static str, path: &Path) -> Result<T> {
        self.between(syscall, &[path])
    }
}

impl<T, E: Into<std::io::Error>> During<T> for std::result::Result<T, E> {
    fn between(self, syscall: &'static str, paths: &[&Path]) -> Result<T> {
        self.map_err(|error| system_error(error.into(), syscall, paths))
    }
}
