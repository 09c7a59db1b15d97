//! A user's cookies, by RFC 6265.

use cookie_store::CookieStore;
use heddle_runtime::bind::{Call, Resource, Result};
use std::cell::RefCell;
use url::Url;

/// About what a browser keeps for one site. Past it a jar takes no new names, though it still updates and expires.
const MAX_COOKIES: usize = 180;

type Jar = RefCell<CookieStore>;

pub fn create(call: &mut Call) -> Result<()> {
    call.reply(Resource::new(Jar::default()))
}

/// A cookie that is malformed, or is for another site, is ignored, as in a browser.
pub fn store(call: &mut Call) -> Result<()> {
    let (jar, url, text): (Resource<Jar>, String, String) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let Ok(url) = Url::parse(&url) else { return Ok(()) };
    let Ok(cookie) = cookie_store::Cookie::parse(text, &url) else { return Ok(()) };
    let mut jar = jar.borrow_mut();
    if jar.iter_any().count() >= MAX_COOKIES {
        let live = jar.iter_unexpired().cloned().map(Ok::<_, std::convert::Infallible>);
        let Ok(pruned) = CookieStore::from_cookies(live, false);
        *jar = pruned;
    }
    if jar.iter_any().count() < MAX_COOKIES || jar.iter_any().any(|known| known.name() == cookie.name()) {
        _ = jar.insert(cookie, &url);
    }
    Ok(())
}

pub fn header(call: &mut Call) -> Result<()> {
    let (jar, url): (Resource<Jar>, String) = (call.arg(0)?, call.arg(1)?);
    let Ok(url) = Url::parse(&url) else { return call.reply("") };
    let jar = jar.borrow();
    let mut cookies = jar.matches(&url);
    cookies.sort_by(|a, b| b.path.len().cmp(&a.path.len()).then_with(|| a.name().cmp(b.name())));
    let pairs: Vec<_> = cookies.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect();
    call.reply(pairs.join("; "))
}
