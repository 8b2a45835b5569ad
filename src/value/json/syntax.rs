//! Where JSON's values start and end. `NaN` and `Infinity` count as numbers, as Python writes them.

use std::ops::Range;

use jiter::Jiter;
use serde::de::IgnoredAny;

use super::string;

/// Where a key lies, with its quotes, and where its value does.
pub(crate) type Member = (Range<usize>, Range<usize>);

pub(crate) fn parser(json: &[u8]) -> Jiter<'_> {
    Jiter::new(json).with_allow_inf_nan()
}

/// The place of the first byte from `at` on that is not white space.
#[inline]
fn skip_spaces(json: &[u8], at: usize) -> usize {
    at + json[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')).count()
}

/// The place after `symbol`, if that is what follows `at`.
#[inline]
fn expect(json: &[u8], at: usize, symbol: u8) -> Option<usize> {
    let at = skip_spaces(json, at);
    (json.get(at) == Some(&symbol)).then_some(at + 1)
}

/// Checks the value that follows `at`, and returns where it lies.
#[inline]
pub(crate) fn value(json: &[u8], at: usize) -> Option<Range<usize>> {
    let start = skip_spaces(json, at);
    let rest = &json[start..];
    let len =
        string::checked_len(rest).or_else(|| strict_len(rest)).or_else(|| lenient_len(rest))?;
    Some(start..start + len)
}

#[inline]
fn strict_len(json: &[u8]) -> Option<usize> {
    let mut parser = parser(json);
    parser.next_skip().ok().map(|()| parser.current_index())
}

/// `jiter` refuses deep nesting, and half of a surrogate pair, which JSON allows and cut-off tweets
/// have. So this walks lists and objects without recursion, and `serde_json` checks their strings.
#[cold]
fn lenient_len(json: &[u8]) -> Option<usize> {
    let scalar_end = |at: usize| {
        let mut strings =
            serde_json::Deserializer::from_slice(&json[at..]).into_iter::<IgnoredAny>();
        match json.get(at)? {
            b'"' => strings.next()?.ok().map(|_| at + strings.byte_offset()),
            _ => Some(at + strict_len(&json[at..])?),
        }
    };
    let (mut closers, mut at) = (Vec::new(), 0);
    loop {
        if closers.last() == Some(&b'}') {
            at = expect(json, scalar_end(expect(json, at, b'"')? - 1)?, b':')?;
        }
        at = skip_spaces(json, at);
        if let opener @ (b'[' | b'{') = *json.get(at)? {
            // In ASCII, each closing bracket is two after its opening one.
            closers.push(opener + 2);
            at += 1;
            if expect(json, at, opener + 2).is_none() {
                continue;
            }
        } else {
            at = scalar_end(at)?;
        }
        while let Some(end) = closers.last().and_then(|&closer| expect(json, at, closer)) {
            closers.pop();
            at = end;
        }
        if closers.is_empty() {
            return Some(at);
        }
        at = expect(json, at, b',')?;
    }
}

/// The members of an object, up to its end or its first fault.
pub(crate) struct Members<'a> {
    object: &'a [u8],
    /// The end of the last member, or 0 before the first.
    pub at: usize,
}

impl<'a> Members<'a> {
    pub fn new(object: &'a [u8]) -> Self {
        Self { object, at: 0 }
    }

    /// After the last member: whether the bytes were one whole object.
    #[inline]
    pub fn is_whole(&self) -> bool {
        let Self { object, at } = *self;
        let at = if at == 0 { expect(object, 0, b'{') } else { Some(at) };
        let end = at.and_then(|at| expect(object, at, b'}'));
        end.is_some_and(|end| skip_spaces(object, end) == object.len())
    }
}

impl Iterator for Members<'_> {
    type Item = Member;

    #[inline]
    fn next(&mut self) -> Option<Member> {
        let Self { object, at } = *self;
        let inside = expect(object, expect(object, at, if at == 0 { b'{' } else { b',' })?, b'"')?;
        // Keys are short and seldom have escapes, so a plain loop is the quickest.
        let len = object[inside..].iter().position(|&it| matches!(it, b'"' | b'\\' | ..b' '))?;
        let key = match object[inside + len] {
            b'"' => inside - 1..inside + len + 1,
            _ => value(object, inside - 1)?,
        };
        let value = value(object, expect(object, key.end, b':')?)?;
        self.at = value.end;
        Some((key, value))
    }
}

/// The items of a `list` that has been checked.
pub(crate) fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let item = value(list, expect(list, at, if at == 0 { b'[' } else { b',' })?)?;
        at = item.end;
        Some(&list[item])
    })
}

/// The same, with the items of any lists among them in those lists' places.
pub(crate) fn leaves(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let is_between = |byte: &u8| byte.is_ascii_whitespace() || b"[,]".contains(byte);
        let item = value(list, at + list[at..].iter().position(|byte| !is_between(byte))?)?;
        at = item.end;
        Some(&list[item])
    })
}

pub(crate) enum JsonToken<'a> {
    /// An opening or closing bracket or brace.
    Bracket(u8),
    /// A key, or a value that is not a list or an object.
    Scalar(&'a [u8]),
}

/// The tokens of `json` that has been checked, less its commas and colons.
pub(crate) fn tokens(json: &[u8]) -> impl Iterator<Item = JsonToken<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let is_between = |byte: &u8| byte.is_ascii_whitespace() || b",:".contains(byte);
        let start = at + json[at..].iter().position(|byte| !is_between(byte))?;
        let is_bracket = b"[]{}".contains(&json[start]);
        at = if is_bracket { start + 1 } else { value(json, start)?.end };
        Some(if is_bracket {
            JsonToken::Bracket(json[start])
        } else {
            JsonToken::Scalar(&json[start..at])
        })
    })
}

/// The lines of `json` without their indentation. No string holds a line break as it is, so they
/// join into the same value on one line.
pub(crate) fn lines(json: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr2_iter(b'\n', b'\r', json)
        .chain([json.len()])
        .map(move |end| json[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Map, Value};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn what_is_accepted_is_what_serde_json_finds(
            valid in r#"\{ ?"a": ?"([a-z }]{0,70}|\\["\\nt]|\\u00e9){0,8}","b":(-1|null|\[1,"\]"\]|\{"c":2\}) ?\} ?"#,
            at in any::<prop::sample::Index>(),
            stray in r#"["\\,:{}\tux1]?"#,
        ) {
            prop_assert_eq!(value(valid.as_bytes(), 0), Some(0..valid.trim_end().len()));
            let (mut object, at) = (valid.clone(), at.index(valid.len()));
            object.replace_range(at..=at, &stray);
            let mut members = Members::new(object.as_bytes());
            let fields = Vec::from_iter(&mut members);
            let expected = serde_json::from_str::<Map<_, _>>(&object).ok();
            let is_one_value = lenient_len(object.as_bytes()) == Some(object.trim_end().len());
            prop_assert_eq!(is_one_value, object.parse::<Value>().is_ok());
            let parse = |(key, value): Member| {
                (serde_json::from_str(&object[key]).unwrap(), object[value].parse::<Value>().unwrap())
            };
            prop_assert_eq!(members.is_whole().then(|| fields.into_iter().map(parse).collect()), expected);
        }
    }
}
