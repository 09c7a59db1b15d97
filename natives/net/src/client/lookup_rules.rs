//! k6's `dns` option: how long a name's addresses are kept, and which one a new connection goes to.

use crate::failure::failure;
use heddle_runtime::bind::{Call, Result};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

const MAX_NAMES: usize = 10_000;

struct Rules {
    lifetime: Duration,
    /// `first`, `random` or `roundRobin`.
    select: String,
    /// `any`, or `prefer` or `only` and then `IPv4` or `IPv6`.
    policy: String,
}

static RULES: OnceLock<Rules> = OnceLock::new();
/// For `roundRobin`, how many connections each name has had.
static TURNS: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

pub fn set(call: &mut Call) -> Result<()> {
    let lifetime = Duration::try_from_secs_f64(call.arg::<f64>(0)? / 1000.0).unwrap_or(Duration::MAX);
    _ = RULES.set(Rules { lifetime, select: call.arg(1)?, policy: call.arg(2)? });
    Ok(())
}

pub fn lifetime() -> Option<Duration> {
    RULES.get().map(|rules| rules.lifetime)
}

/// The addresses to try. Without rules, that is all of them.
pub fn choose(host: &str, mut addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>> {
    let Some(Rules { select, policy, .. }) = RULES.get() else { return Ok(addresses) };
    let fits = |address: &IpAddr| policy == "any" || address.is_ipv4() == policy.ends_with('4');
    if policy.starts_with("only") || addresses.iter().any(fits) {
        addresses.retain(fits);
    }
    if addresses.is_empty() {
        return Err(failure("ENOTFOUND", format!("Could not find an address of {host} that fits {policy}")));
    }
    let turn = match select.as_str() {
        "random" => RandomState::new().hash_one(host) as usize,
        "roundRobin" => take_turn(host),
        _ => 0,
    };
    Ok(vec![addresses[turn % addresses.len()]])
}

fn take_turn(host: &str) -> usize {
    let mut turns = TURNS.lock();
    if turns.len() >= MAX_NAMES {
        turns.clear();
    }
    *turns.entry(host.into()).and_modify(|turn| *turn += 1).or_default()
}
