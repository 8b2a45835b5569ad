//! The pieces of the query language, and errors that point at their place.
//!
//! What a piece means depends on the field before it, so the parser asks for the one that it expects.

use std::ops::Bound;

use crate::{Error, Result};

/// The longest field name that is looked for before a colon.
const MAX_NAME_BYTES: usize = 1024;

/// A word or a phrase, without its backslashes.
pub(crate) struct Word {
    pub text: String,
    pub ending: Ending,
}

/// The operator at the end of a word or a phrase.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    None,
    /// `*`: the last word may go on.
    Star,
    /// `~2`: the edits of a word, or the slop of a phrase.
    Tilde(u32),
}

/// The values that an operand of a keyword, number or date field stands for.
pub(crate) enum Values {
    Exactly(String),
    /// All that start so. `*` alone is an empty prefix.
    Prefix(String),
    Range(Bound<String>, Bound<String>),
}

#[derive(Clone, Copy)]
pub(crate) struct Lexer<'a> {
    text: &'a str,
    pub rest: &'a str,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { text, rest: text }
    }

    /// Skips white space, and gives the offset of what follows.
    pub fn start(&mut self) -> usize {
        self.rest = self.rest.trim_start();
        self.offset()
    }

    /// Takes `symbol`, if it is right here.
    pub fn take(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    /// What stands from here to the next space, parenthesis or quote, as it was typed.
    pub fn peek(&self) -> &'a str {
        self.rest.split(|c| !is_in_word(c)).next().unwrap_or_default()
    }

    /// Takes `AND`, `OR` or `NOT`, if it is the next word.
    pub fn operator(&mut self, name: &str) -> bool {
        self.start();
        self.rest.strip_prefix(name).is_some_and(|rest| !rest.starts_with(is_in_word))
            && self.take(name)
    }

    /// Takes `+` or `-`. A doubled one starts a word, such as `--help`.
    pub fn sign(&mut self, sign: char) -> Result<bool> {
        let start = self.start();
        let Some(rest) = self.rest.strip_prefix(sign) else { return Ok(false) };
        if rest.chars().next().is_none_or(char::is_whitespace) {
            let why = format!("write {sign} right before a word, or \\{sign} for the character");
            return Err(self.error(start, &why));
        }
        Ok(!rest.starts_with(sign) && self.take_if(|_| true).is_some())
    }

    /// Whether a sign and a number, such as `-1`, stand here.
    pub fn at_signed_number(&self) -> bool {
        let word = self.peek().split('^').next().unwrap_or_default();
        word.starts_with(['+', '-']) && word.parse::<f64>().is_ok()
    }

    /// Takes `name:`, if `find` knows the name. A name may itself hold colons.
    pub fn field<F>(&mut self, mut find: impl FnMut(&str) -> Option<F>) -> Option<F> {
        let (mut ahead, mut name) = (*self, String::new());
        while let Some(c) = ahead.take_if(is_in_word).filter(|_| name.len() <= MAX_NAME_BYTES) {
            if let Some(field) = (c == ':').then(|| find(&name)).flatten() {
                *self = ahead;
                return Some(field);
            }
            name.push(ahead.unescape(c));
        }
        None
    }

    /// A range, a prefix or one value, which may be in quotes.
    pub fn values(&mut self) -> Result<Values> {
        if let Some(right) = slip(self.peek()) {
            let why = format!("write {right}, or put a value that has such signs in double quotes");
            return Err(self.error(self.offset(), &why));
        } else if let Some((low, high)) = self.range()? {
            return Ok(Values::Range(low, high));
        } else if let Some(value) = self.quoted()? {
            return Ok(Values::Exactly(value));
        }
        let Word { text, ending } = self.word(true)?;
        Ok(if ending == Ending::Star { Values::Prefix(text) } else { Values::Exactly(text) })
    }

    /// A word up to any `^boost`. In a value, only `*` at the end is special.
    pub fn word(&mut self, is_value: bool) -> Result<Word> {
        let start = self.offset();
        let starts_operand = |c: char| c.is_alphanumeric() || "(\"".contains(c);
        let misplaced = match self.peek() {
            "" | "AND" | "OR" | "NOT" => {
                Some("expected a word, a phrase or an opening parenthesis")
            }
            "&&" => Some("write AND, or \\&& for the characters"),
            "||" => Some("write OR, or \\|| for the characters"),
            _ if !is_value
                && self
                    .rest
                    .strip_prefix('!')
                    .is_some_and(|rest| rest.starts_with(starts_operand)) =>
            {
                Some("write NOT or -, or \\! for the character")
            }
            _ if self.at_boost() => Some("write ^ right after a word, or \\^ for the character"),
            _ => None,
        };
        if let Some(why) = misplaced {
            return Err(self.error(start, why));
        }
        let mut text = String::new();
        while let Some(c) = (!self.at_boost()).then(|| self.take_if(is_in_word)).flatten() {
            let ends_word = |rest: &str| !rest.starts_with(is_in_word);
            let why = match c {
                '*' if (is_value || !text.is_empty())
                    && (ends_word(self.rest) || self.at_boost()) =>
                {
                    return Ok(Word { text, ending: Ending::Star });
                }
                '*' => "* can only end a prefix; write \\* for the character",
                '~' if !is_value
                    && (ends_word(self.rest)
                        || self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.')) =>
                {
                    let tilde = self.offset() - 1;
                    let edits = self.take_while(|c| is_in_word(c) && c != '^').parse();
                    return match edits {
                        Ok(edits @ 0..=2) if !text.is_empty() => {
                            Ok(Word { text, ending: Ending::Tilde(edits) })
                        }
                        _ => Err(self.error(
                            tilde,
                            "write ~1 or ~2 right after a word, or \\~ for the character",
                        )),
                    };
                }
                _ => {
                    text.push(self.unescape(c));
                    continue;
                }
            };
            return Err(self.error(self.offset() - 1, why));
        }
        Ok(Word { text, ending: Ending::None })
    }

    /// The phrase whose quotes open here, if any do, and the `~3` after it. A `*` that ends its
    /// last word makes that a prefix.
    pub fn phrase(&mut self) -> Result<Option<Word>> {
        let (start, typed) = (self.offset(), self.rest);
        let Some(mut text) = self.quoted()? else { return Ok(None) };
        let mut typed = typed[..self.offset() - start].chars();
        typed.next_back();
        let typed = typed.as_str().trim_end();
        let mut stars = typed.match_indices('*').map(|(at, _)| at);
        let star =
            stars.find(|&at| typed[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_'));
        let ending = match (star, self.slop()?) {
            (None, slop) => Ending::Tilde(slop),
            (Some(at), 0) if at + 1 == typed.len() => {
                text.truncate(text.trim_end().len() - 1);
                Ending::Star
            }
            (Some(at), _) => {
                let why = "* can only end a phrase without ~; write \\* for the character";
                return Err(self.error(start + at, why));
            }
        };
        Ok(Some(Word { text, ending }))
    }

    /// The text in the quotes that open here, if any do.
    fn quoted(&mut self) -> Result<Option<String>> {
        let start = self.offset();
        // Word processors and phones curl the quotes that people type.
        let closing = match self.take_if(|c| matches!(c, '"' | '“')) {
            Some('“') => '”',
            Some(quote) => quote,
            None => return Ok(None),
        };
        let text = self.take_while(|c| c != closing);
        self.take_if(|_| true).ok_or_else(|| self.error(start, "this quote is never closed"))?;
        Ok(Some(text))
    }

    /// The `~3` after a phrase, or 0.
    fn slop(&mut self) -> Result<u32> {
        let tilde = self.offset();
        if !self.take("~") {
            return Ok(0);
        }
        let slop = self.take_while(|c| is_in_word(c) && c != '^').parse();
        slop.map_err(|_| self.error(tilde, "~ needs a whole number, such as ~3"))
    }

    /// The `^2` right after an operand.
    pub fn boost(&mut self) -> Result<Option<f32>> {
        let caret = self.offset();
        if !(self.at_boost() && self.take("^")) {
            return Ok(None);
        }
        let why = match self.take_while(is_in_word).parse::<f32>() {
            Ok(boost) if boost.is_sign_positive() => return Ok(Some(boost)),
            Ok(_) => "a boost cannot be negative; lower the word's weight with ^0.1, or exclude it",
            Err(_) => "^ needs a number, such as ^2; write \\^ for the character",
        };
        Err(self.error(caret, why))
    }

    fn at_boost(&self) -> bool {
        let number = self.rest.strip_prefix('^').map(|it| it.trim_start_matches(['+', '-', '.']));
        number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// `[a TO b]`, with either brace for a bracket and `*` for no bound, or `>=a` and its like.
    fn range(&mut self) -> Result<Option<(Bound<String>, Bound<String>)>> {
        use Bound::{Excluded, Included, Unbounded};
        let start = self.offset();
        let bound = |value: Option<String>, included| match value {
            Some(value) if included => Included(value),
            value => value.map_or(Unbounded, Excluded),
        };
        let Some(open) = self.take_if(|c| "[{<>".contains(c)) else { return Ok(None) };
        if let '<' | '>' = open {
            let included = self.take("=");
            let bound = bound(self.range_end()?, included);
            return Ok(Some(if open == '>' { (bound, Unbounded) } else { (Unbounded, bound) }));
        }
        let low = bound(self.range_end()?, open == '[');
        let malformed = |lexer: &Self| {
            lexer.error(start, "write a range as [a TO b], or in braces to exclude the ends")
        };
        if !self.operator("TO") {
            return Err(malformed(self));
        }
        let high = self.range_end()?;
        self.start();
        let close = self.take_if(|c| "]}".contains(c)).ok_or_else(|| malformed(self))?;
        Ok(Some((low, bound(high, close == ']'))))
    }

    /// A value, or `None` for `*`.
    fn range_end(&mut self) -> Result<Option<String>> {
        let start = self.start();
        if let Some(value) = self.quoted()? {
            return Ok(Some(value));
        }
        let value = self.take_while(|c| is_in_word(c) && !"]}".contains(c));
        match &self.text[start..self.offset()] {
            "" => Err(self.error(start, "expected a value, or * for no bound")),
            typed => Ok((typed != "*").then_some(value)),
        }
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.take_if(&wanted).map(|c| self.unescape(c))).collect()
    }

    fn unescape(&mut self, c: char) -> char {
        self.take_if(|_| c == '\\').unwrap_or(c)
    }

    fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let c = self.rest.chars().next().filter(|&c| wanted(c))?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    pub fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// An error that shows the query around `offset`, with a caret under it.
    pub fn error(&self, offset: usize, why: &str) -> Error {
        const CONTEXT: usize = 36;
        let visible = |c: char| if c.is_control() { ' ' } else { c };
        let (before, after) = self.text.split_at(offset);
        let column = before.chars().count();
        let before: String =
            before.chars().skip(column.saturating_sub(CONTEXT)).map(visible).collect();
        let after: String = after.chars().take(CONTEXT).map(visible).collect();
        let (column, indent) = (column + 1, unicode_width::UnicodeWidthStr::width(&*before));
        Error::invalid(format_args!(
            "at character {column} of the query: {why}\n  {before}{after}\n  {:indent$}^",
            ""
        ))
    }
}

/// What to write for a value that was `typed` in another language's syntax. As text it would match
/// nothing, and so after `NOT` everything.
fn slip(typed: &str) -> Option<&'static str> {
    match typed.as_bytes() {
        [b'=', ..] => Some("field:value without ="),
        [b'!', ..] | [b'<', b'>', ..] => Some("NOT field:value"),
        [b'\'', ..] => Some("double quotes in place of single ones"),
        [b'\\', ..] => None,
        _ => (typed.contains("&&") || typed.contains("||")).then_some("AND or OR between spaces"),
    }
}

fn is_in_word(c: char) -> bool {
    !c.is_whitespace() && !matches!(c, '(' | ')' | '"')
}
