//! Reads Node's flags, from the command line, `NODE_OPTIONS` or a thread's `execArgv`.

mod table;

use heddle_runtime::bind::{Call, Error, Exports, List, Result};
pub use table::Effect;
use table::{SHORT, TABLE, Takes};

#[derive(Clone, PartialEq, Debug)]
pub struct Flag {
    /// The long name, without its dashes.
    pub name: String,
    pub value: Option<String>,
    pub effect: Effect,
}

type Parsed<T> = std::result::Result<T, String>;

pub(crate) fn install(exports: &mut Exports) {
    exports.function("forThread", for_thread);
    exports.function("allowedInEnvironment", |call| {
        let rows = TABLE.iter().filter(|(effect, ..)| *effect != Effect::Program);
        let names = rows.flat_map(|(.., names)| names.split(' ')).filter(|name| !name.ends_with('*'));
        call.reply(List(names.map(|name| format!("--{name}")).chain(["-r".into(), "-C".into()]).collect()))
    });
}

fn look_up(name: &str) -> Option<(Effect, Takes)> {
    let matches = |known: &str| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
    TABLE.iter().find(|(.., names)| names.split(' ').any(matches)).map(|&(effect, takes, _)| (effect, takes))
}

/// The flag that `words` begin with, and how many of them it spans. `None` if it is not one of the table's.
pub fn read(words: &[String]) -> Parsed<Option<(Flag, usize)>> {
    let Some(word) = words.first() else { return Ok(None) };
    let (spelling, attached) = word.split_once('=').map_or((&**word, None), |(name, value)| (name, Some(value)));
    let name = match (spelling.strip_prefix("--"), SHORT.iter().find(|(short, _)| short == word)) {
        (Some(long), _) => long.replace('_', "-"),
        (None, Some(&(_, long))) => long.to_owned(),
        (None, None) => return Ok(None),
    };
    let Some((effect, takes)) = look_up(&name) else { return Ok(None) };
    let next = words.get(1).map(String::as_str).filter(|next| !next.starts_with('-'));
    let (value, count) = match (takes, attached) {
        (Takes::Nothing, Some(_)) => return Err(format!("{spelling} takes no value")),
        (_, Some(value)) if !value.is_empty() => (Some(value), 1),
        (Takes::Optional, _) if name == "print" && next.is_some() => (next, 2),
        (Takes::Nothing | Takes::Optional, _) => (None, 1),
        (_, None) if next.is_some() => (next, 2),
        _ => return Err(format!("{spelling} requires an argument")),
    };
    match (takes, value) {
        (Takes::Number, Some(value)) if value.parse::<u32>().is_err() => {
            Err(format!("{spelling} must be a whole number, not '{value}'"))
        }
        (Takes::OneOf(choices), Some(value)) if !choices.contains(&value) => {
            Err(format!("{spelling} must be one of {}, not '{value}'", choices.join(", ")))
        }
        _ => Ok(Some((Flag { name, value: value.map(String::from), effect }, count))),
    }
}

fn read_all(mut words: &[String]) -> Parsed<Vec<Flag>> {
    let mut flags = Vec::new();
    while let Some(word) = words.first().filter(|word| *word != "--") {
        let (flag, count) = read(words)?.ok_or_else(|| format!("{word} is not supported"))?;
        flags.push(flag);
        words = &words[count..];
    }
    Ok(flags)
}

/// Spaces separate the words of `NODE_OPTIONS`, except inside double quotes, where a backslash escapes.
pub fn split_options(text: &str) -> Parsed<Vec<String>> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => word.get_or_insert_default().extend(characters.next()),
            _ if character.is_ascii_whitespace() && !is_quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    if is_quoted {
        return Err("NODE_OPTIONS has a quotation mark that is not closed".into());
    }
    words.extend(word);
    Ok(words)
}

/// The flags in the words of `NODE_OPTIONS`.
pub fn read_options(words: &[String]) -> Parsed<Vec<Flag>> {
    let flags = read_all(words).map_err(|problem| format!("{problem} in NODE_OPTIONS"))?;
    match flags.iter().find(|flag| flag.effect == Effect::Program) {
        Some(flag) => Err(format!("--{} is not allowed in NODE_OPTIONS", flag.name)),
        None => Ok(flags),
    }
}

/// Whether `word` is a flag for the debugger or the profiler. Those cover every agent of the process or none.
pub fn is_for_debugging(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or(word);
    matches!(name, "--inspect" | "--inspect-brk" | "--cpu-prof" | "--cpu-prof-dir")
}

/// What the process was started with.
static OF_PROCESS: once_cell::sync::OnceCell<Vec<Flag>> = once_cell::sync::OnceCell::new();

/// A thread may repeat these, although it could not ask for them by itself.
pub fn remember(flags: Vec<Flag>) {
    _ = OF_PROCESS.set(flags);
}

/// The names and values that an agent applies.
pub fn for_agent(flags: &[Flag]) -> Vec<(&str, &str)> {
    let own = flags.iter().filter(|flag| flag.effect == Effect::Agent);
    own.map(|flag| (&*flag.name, flag.value.as_deref().unwrap_or(""))).collect()
}

/// `forThread(execArgv, nodeOptions)`
fn for_thread(call: &mut Call) -> Result<()> {
    let (List(words), options): (List<String>, String) = (call.arg(0)?, call.arg(1)?);
    let parse = || {
        let without_debugging = |mut words: Vec<String>| {
            words.retain(|word| !is_for_debugging(word));
            words
        };
        // The environment is often passed on whole, so what it says about the process is no mistake here.
        let mut flags = read_options(&without_debugging(split_options(&options)?))?;
        for flag in read_all(&without_debugging(words))? {
            let is_repeated = OF_PROCESS.get().is_some_and(|known| known.contains(&flag));
            if !matches!(flag.effect, Effect::Agent | Effect::Nothing) && flag.name != "input-type" && !is_repeated {
                return Err(format!("--{} applies to the whole process", flag.name));
            }
            flags.push(flag);
        }
        Ok(flags)
    };
    let flags = parse().map_err(|problem: String| {
        Error::new(format!("The worker has invalid execArgv flags: {problem}")).code("ERR_WORKER_INVALID_EXEC_ARGV")
    })?;
    call.reply(List(for_agent(&flags)))
}
