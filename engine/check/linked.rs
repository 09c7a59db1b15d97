//! Finds V8's symbols through weak references, so that a missing one is null rather than the linker's error.
//! The linker says nothing at all about a missing symbol that it was told to wrap.

use crate::symbols::{USED, WRAPPED};

/// The address of a symbol, or zero.
macro_rules! weak_address {
    ($symbol:expr) => {{
        #[allow(unused_mut, unused_assignments, reason = "another platform is refused before this runs")]
        let mut address = 0_usize;
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        // SAFETY: this reads an entry of the global offset table, which the linker fills.
        unsafe {
            std::arch::asm!(
                concat!(".weak ", $symbol),
                concat!("movq ", $symbol, "@GOTPCREL(%rip), {}"),
                out(reg) address,
                options(att_syntax, nostack, readonly, preserves_flags),
            );
        }
        address
    }};
}
pub(super) use weak_address;

pub fn symbols() -> Vec<(&'static str, usize)> {
    let addresses = each_symbol!(weak_address);
    WRAPPED.iter().chain(USED).copied().zip(addresses).collect()
}

pub fn all_exist(symbols: Vec<(&str, usize)>) -> Result<(), String> {
    let Some((name, _)) = symbols.into_iter().find(|&(_, address)| address == 0) else { return Ok(()) };
    let verb = if WRAPPED.contains(&name) { "replaces" } else { "uses" };
    Err(format!("This V8 has no symbol {name}, which heddle {verb}."))
}
