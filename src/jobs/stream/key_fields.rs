//! The `-k` options of Hadoop's key-field partitioner and comparator.
//!
//! They look like those of `sort`, but differ: a missing field sorts ahead of an empty one and is
//! not hashed, there are no blanks to skip, and there is no last resort.

use memchr::memmem;

use crate::codec::{Encode, invert};
use crate::value::number::Decimal;

/// Some stretches of a key.
#[derive(Clone, Debug)]
pub(super) struct KeyFields {
    separator: Vec<u8>,
    specs: Vec<KeyFieldSpec>,
}

/// Fields and bytes count from 1. An end field of 0 is the key's end, and an end byte of 0 the field's.
#[derive(Clone, Copy, Debug)]
struct KeyFieldSpec {
    start: (usize, usize),
    end: (usize, usize),
    numeric: bool,
    reverse: bool,
}

const WHOLE_KEY: KeyFieldSpec =
    KeyFieldSpec { start: (1, 1), end: (0, 0), numeric: false, reverse: false };

impl KeyFields {
    /// Parses options such as `-k2,2nr -k1,1`, or returns the word that is wrong.
    pub fn parse(options: &str, separator: Vec<u8>) -> Result<Self, &str> {
        let (mut global, mut specs) = (WHOLE_KEY, Vec::new());
        let mut words = options.split_whitespace();
        while let Some(word) = words.next() {
            let parsed = match word.strip_prefix("-k") {
                Some("") => words.next().and_then(KeyFieldSpec::parse).map(|spec| specs.push(spec)),
                Some(spec) => KeyFieldSpec::parse(spec).map(|spec| specs.push(spec)),
                None => {
                    word.strip_prefix('-').filter(|it| global.take_letters(it).is_empty()).map(drop)
                }
            };
            parsed.ok_or(word)?;
        }
        if specs.is_empty() {
            specs.push(WHOLE_KEY);
        }
        for spec in specs.iter_mut().filter(|spec| !spec.numeric && !spec.reverse) {
            (spec.numeric, spec.reverse) = (global.numeric, global.reverse);
        }
        Ok(Self { separator, specs })
    }

    /// The stretches that `key` has.
    pub fn of<'a>(&'a self, key: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        self.specs.iter().filter_map(|spec| self.stretch(key, spec))
    }

    /// How many times as long as a key its encoding can be, give or take a few bytes.
    pub fn copies(&self) -> usize {
        2 * self.specs.len()
    }

    /// Appends bytes that sort as the comparator sorts `key`.
    pub fn encode(&self, key: &[u8], out: &mut Vec<u8>) {
        for spec in &self.specs {
            let start = out.len();
            match self.stretch(key, spec) {
                None => out.push(0),
                Some(number) if spec.numeric => encode_number(number, out),
                Some(text) => (1u8, text).encode(out),
            }
            if spec.reverse {
                invert(&mut out[start..]);
            }
        }
    }

    fn stretch<'a>(&self, key: &'a [u8], spec: &KeyFieldSpec) -> Option<&'a [u8]> {
        let separators = || memmem::find_iter(key, &self.separator);
        let start_of = |field: usize| match field {
            1 => Some(0),
            _ => Some(separators().nth(field - 2)? + self.separator.len()),
        };
        let start = start_of(spec.start.0)?.saturating_add(spec.start.1 - 1);
        let end = match spec.end {
            (0, _) => None,
            (field, 0) => separators().nth(field - 1),
            (field, byte) => start_of(field).map(|start| start.saturating_add(byte)),
        };
        (start < key.len()).then(|| &key[start..end.unwrap_or(key.len()).clamp(start, key.len())])
    }
}

impl KeyFieldSpec {
    /// Parses `F[.C][nr][,F[.C][nr]]`.
    fn parse(text: &str) -> Option<Self> {
        let mut spec = WHOLE_KEY;
        let mut position = |text: &str, byte| {
            let text = spec.take_letters(text);
            match text.split_once('.') {
                Some((field, byte)) => field.parse().ok().zip(byte.parse().ok()),
                None => Some((text.parse().ok()?, byte)),
            }
        };
        let (start, end) = text.split_once(',').unwrap_or((text, "0"));
        let (start, end) = (position(start, 1)?, position(end, 0)?);
        (start.0 > 0 && start.1 > 0).then_some(Self { start, end, ..spec })
    }

    /// Notes the letters at the end of `text`, and returns what comes before them.
    fn take_letters<'a>(&mut self, text: &'a str) -> &'a str {
        let (before, letters) = text.split_at(text.trim_end_matches(['n', 'r']).len());
        self.numeric |= letters.contains('n');
        self.reverse |= letters.contains('r');
        before
    }
}

/// Encodes the decimal at the start of `text`, of any length. Anything else is zero.
fn encode_number(text: &[u8], out: &mut Vec<u8>) {
    let (number @ Decimal { whole, fraction, .. }, _) = &Decimal::take(text);
    out.push(1);
    number.encode(out);
    // Hadoop puts 01 ahead of 1, though it calls -01 and -1, or 01.5 and 1.5, equal.
    let is_padded = text.starts_with(b"0") && !whole.is_empty() && fraction.is_empty();
    out.push(u8::from(!is_padded));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(options: &str, key: &str) -> Vec<u8> {
        let mut out = Vec::new();
        KeyFields::parse(options, b":".into()).unwrap().encode(key.as_bytes(), &mut out);
        out
    }

    #[test]
    fn keys_sort_as_their_options_say() {
        for (options, keys) in [
            (
                "-n",
                &["", "-10", "-9.5", "-9", "-.05", "0", "0.05", ".5", "09", "9", "10", "10.01"][..],
            ),
            ("-k2,2nr -k1,1", &["b:10", "a:9:z", "b:9", "c:-1", "a"]),
            ("-r -k 2,2 -k1,1n", &["2:ab", "10:ab", "1:a", "1::", "0:", "1"]),
            ("-k1.2,2.1", &["z", "za", "za:", "ya:az", "xa:ba"]),
        ] {
            assert!(
                keys.windows(2).all(|two| encoded(options, two[0]) < encoded(options, two[1])),
                "{options}"
            );
        }
        assert!(["-0.0", "000", "x"].iter().all(|zero| encoded("-n", zero) == encoded("-n", "0")));
    }

    #[test]
    fn a_wrong_option_is_named() {
        for wrong in ["-k0", "-k1,1g", "-k1.0", "-u", "k1", "-k"] {
            assert_eq!(KeyFields::parse(&format!("-k1 {wrong}"), vec![9]).unwrap_err(), wrong);
        }
    }
}
