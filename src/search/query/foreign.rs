//! Notices words that would be syntax in another engine, or in another index. Taking them as
//! text would answer a question that nobody asked, so they are refused.

use crate::index::Schema;

/// What is wrong with `word`, as it was typed before `rest`, if it looks like such syntax.
pub(super) fn objection(word: &str, rest: &str, schema: &Schema) -> Option<String> {
    let (why, symbol) = match field_name(word, rest) {
        Some(name) => {
            let names = schema.fields.iter().map(|field| &*field.name);
            let names = Vec::from_iter(names.filter(|name| !name.is_empty())).join(", ");
            let known = if names.is_empty() { names } else { format!(" (it has {names})") };
            (format!("the index has no field {name:?}{known}"), ":")
        }
        None => syntax(word, rest).map(|(why, symbol)| (why.to_owned(), symbol))?,
    };
    Some(format!("{why}; write \\{symbol} for the character"))
}

/// The `title` of `title:owl`, but not the start of a URL, of `std::vec` or of `note: this`.
fn field_name<'a>(word: &'a str, rest: &str) -> Option<&'a str> {
    let (name, value) = word.split_once(':')?;
    let is_name = name.len() <= 256
        && name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
    let has_value = if value.is_empty() {
        rest.starts_with(['"', '('])
    } else {
        !value.starts_with(':') && !value.starts_with("//")
    };
    (is_name && has_value).then_some(name)
}

/// The reason, and the character that looks like an operator.
fn syntax<'a>(word: &'a str, rest: &str) -> Option<(&'static str, &'a str)> {
    let is_wildcard = |(at, _): (usize, &str)| {
        !word[..at].ends_with('\\') && word[at + 1..].starts_with(char::is_alphanumeric)
    };
    if word.match_indices('?').any(is_wildcard) && !word.contains('/') {
        Some(("? is not a wildcard", "?"))
    } else if word.starts_with(['[', '{']) && rest.trim_start().starts_with("TO ") {
        Some(("a range needs a keyword, number or date field before it", &word[..1]))
    } else if word.len() > 2 && word.starts_with('/') && word[1..].find('/') == Some(word.len() - 2)
    {
        Some(("a query has no regular expressions", "/"))
    } else {
        None
    }
}
