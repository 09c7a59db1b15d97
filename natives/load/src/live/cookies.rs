//! A user's cookies, by RFC 6265.

use cookie_store::{CookieStore, RawCookie};
use heddle_runtime::bind::{Call, Resource, Result};
use std::cell::RefCell;
use time::{Date, Month, OffsetDateTime};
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
    let Ok(mut raw) = RawCookie::parse(&*text) else { return Ok(()) };
    let attributes = text.split(';').skip(1).filter_map(|attribute| attribute.split_once('='));
    let dates = attributes.filter(|(name, _)| name.trim().eq_ignore_ascii_case("expires"));
    if let Some(expiry) = dates.filter_map(|(_, date)| parse_date(date)).last() {
        raw.set_expires(expiry);
    }
    let Ok(cookie) = cookie_store::Cookie::try_from_raw_cookie(&raw, &url) else { return Ok(()) };
    let cookie = cookie.into_owned();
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

/// RFC 6265, 5.1.1. The cookie crate knows only four fixed layouts, and servers send many more.
fn parse_date(text: &str) -> Option<OffsetDateTime> {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let number = |token: &str, lengths: std::ops::RangeInclusive<usize>| {
        let length = token.bytes().take_while(u8::is_ascii_digit).count();
        token[..length].parse::<u16>().ok().filter(|_| lengths.contains(&length))
    };
    let clock = |token: &str| {
        let mut parts = token.split(':').map(|part| number(part, 1..=2).map(|it| it as u8));
        Some((parts.next()??, parts.next()??, parts.next()??))
    };
    let month_of = |token: &str| MONTHS.iter().position(|name| token.to_ascii_lowercase().starts_with(name));
    let (mut time, mut day, mut month, mut year) = (None, None, None, None);
    for token in text.split(|it: char| it.is_ascii() && !it.is_ascii_alphanumeric() && it != ':') {
        if let (None, Some(found)) = (time, clock(token)) {
            time = Some(found);
        } else if let (None, Some(found)) = (day, number(token, 1..=2)) {
            day = Some(found as u8);
        } else if let (None, Some(found)) = (month, month_of(token)) {
            month = Some(Month::January.nth_next(found as u8));
        } else if year.is_none() {
            year = number(token, 2..=4);
        }
    }
    let year = match year? {
        year @ 0..70 => year + 2000,
        year @ 70..100 => year + 1900,
        100..1601 => return None,
        year => year,
    };
    let (hour, minute, second) = time?;
    Some(Date::from_calendar_date(year.into(), month?, day?).ok()?.with_hms(hour, minute, second).ok()?.assume_utc())
}

/// Longer paths come first, and then older cookies. A third argument keeps secure cookies from plain HTTP on loopback.
pub fn header(call: &mut Call) -> Result<()> {
    let (jar, url): (Resource<Jar>, String) = (call.arg(0)?, call.arg(1)?);
    let Ok(url) = Url::parse(&url) else { return call.reply("") };
    let jar = jar.borrow();
    let mut cookies = jar.matches(&url);
    if call.arg::<Option<bool>>(2)? == Some(true) && url.scheme() != "https" {
        cookies.retain(|cookie| cookie.secure() != Some(true));
    }
    cookies.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
    let pairs: Vec<_> = cookies.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect();
    call.reply(pairs.join("; "))
}
