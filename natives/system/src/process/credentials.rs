//! Changing the user and groups that the process runs as. The C library applies each change to every thread.

use crate::errno::During;
use heddle_runtime::bind::{Call, Exports, List, Result};
use nix::unistd::{self, Gid, Group, Uid, User};
use std::ffi::CString;

pub fn install(exports: &mut Exports) {
    exports.function("userId", |call| {
        let user = User::from_name(&call.arg::<String>(0)?).during("getpwnam")?;
        call.reply(user.map(|user| user.uid.as_raw()))
    });
    exports.function("userName", |call| {
        let user = User::from_uid(Uid::from_raw(call.arg(0)?)).during("getpwuid")?;
        call.reply(user.map(|user| user.name))
    });
    exports.function("groupId", |call| {
        let group = Group::from_name(&call.arg::<String>(0)?).during("getgrnam")?;
        call.reply(group.map(|group| group.gid.as_raw()))
    });
    exports.function("setuid", |call| unistd::setuid(Uid::from_raw(call.arg(0)?)).during("setuid"));
    exports.function("seteuid", |call| unistd::seteuid(Uid::from_raw(call.arg(0)?)).during("seteuid"));
    exports.function("setgid", |call| unistd::setgid(Gid::from_raw(call.arg(0)?)).during("setgid"));
    exports.function("setegid", |call| unistd::setegid(Gid::from_raw(call.arg(0)?)).during("setegid"));
    exports.function("setgroups", set_groups);
    exports.function("initgroups", |call| {
        let user = CString::new(call.arg::<String>(0)?).during("initgroups")?;
        unistd::initgroups(&user, Gid::from_raw(call.arg(1)?)).during("initgroups")
    });
}

fn set_groups(call: &mut Call) -> Result<()> {
    let List::<u32>(ids) = call.arg(0)?;
    unistd::setgroups(&ids.into_iter().map(Gid::from_raw).collect::<Vec<_>>()).during("setgroups")
}
