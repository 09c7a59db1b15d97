//! The proxy that the environment names for an origin.

use crate::failure::failure;
use heddle_runtime::Agent;
use heddle_runtime::bind::Result;
use hyper::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

pub fn proxy_for(origin: &Uri, port: u16) -> Result<Option<Intercept>> {
    let agent = Agent::current();
    let variable = |name: &str| {
        let mut values = [name, &name.to_uppercase()].map(|name| agent.environment.get(name)).into_iter().flatten();
        values.find(|value| !value.is_empty()).unwrap_or_default()
    };
    let named = variable(if origin.scheme_str() == Some("https") { "https_proxy" } else { "http_proxy" });
    let proxy = if named.is_empty() { variable("all_proxy") } else { named };
    if proxy.is_empty() || is_exempt(origin, port, &variable("no_proxy")) {
        return Ok(None);
    }
    let unusable = || failure("ERR_PROXY_INVALID", "The proxy in the environment is not an http: or https: URL");
    match Matcher::builder().all(proxy).build_strict().map_err(|_| unusable())?.intercept(origin) {
        Some(proxy) if !matches!(proxy.uri().scheme_str(), Some("http" | "https")) => Err(unusable()),
        proxy => Ok(proxy),
    }
}

fn is_exempt(origin: &Uri, port: u16, list: &str) -> bool {
    let hosts: Vec<_> = list.split([',', ' ', '\t', '\n']).filter_map(|entry| host_for_port(entry, port)).collect();
    // The library matches hosts only on behalf of a proxy, and any will do.
    let matcher = || Matcher::builder().all("http://proxy.invalid").no(hosts.join(",")).build_strict();
    hosts.contains(&"*") || matcher().is_ok_and(|matcher| matcher.intercept(origin).is_none())
}

/// The host of an entry of `no_proxy`, unless the entry names another port.
fn host_for_port(entry: &str, port: u16) -> Option<&str> {
    let host = match entry.rsplit_once(':') {
        // The colons of an IPv6 address introduce no port.
        Some((host, named)) if host.ends_with(']') || !host.contains(':') => {
            (named.parse() == Ok(port)).then_some(host)?
        }
        _ => entry,
    };
    Some(host.strip_prefix("*.").unwrap_or(host).trim_matches(['[', ']']))
}
