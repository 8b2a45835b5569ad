//! Key specifications: `F[.C][OPTS][,F[.C][OPTS]]`, or a column's name.

use crate::{Error, Result};

/// A stretch of each record, and how stretches are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Key {
    pub start: KeyPosition,
    /// `None` is the end of the record.
    pub end: Option<KeyPosition>,
    pub modifiers: Modifiers,
}

/// A place in a record. At a key's end, an offset of zero stands for the end of the field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct KeyPosition {
    /// Fields to pass.
    pub field: usize,
    /// Bytes to pass after them.
    pub offset: usize,
}

/// The names in a header.
pub(super) trait Columns: Iterator<Item = Vec<u8>> + Clone {}

impl<I: Iterator<Item = Vec<u8>> + Clone> Columns for I {}

/// A set of ordering letters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::jobs) struct Modifiers(u16);

impl Modifiers {
    /// In the order of their bits. The bit after the last is `b` at a key's end.
    const LETTERS: &str = "bdfghiMnRrV";
    pub const START_BLANKS: Self = Self(1);
    pub const DICTIONARY: Self = Self(1 << 1);
    pub const FOLD: Self = Self(1 << 2);
    pub const GENERAL: Self = Self(1 << 3);
    pub const HUMAN: Self = Self(1 << 4);
    pub const PRINTABLE: Self = Self(1 << 5);
    pub const MONTH: Self = Self(1 << 6);
    pub const NUMERIC: Self = Self(1 << 7);
    pub const RANDOM: Self = Self(1 << 8);
    pub const REVERSE: Self = Self(1 << 9);
    pub const VERSION: Self = Self(1 << 10);
    pub const END_BLANKS: Self = Self(1 << 11);
    /// The letters that change a text before it is compared.
    pub const FILTERS: Self = Self::DICTIONARY.with(Self::PRINTABLE).with(Self::FOLD);
    const BLANKS: Self = Self::START_BLANKS.with(Self::END_BLANKS);

    /// Letters that apply to a whole key, where `b` stands for both of its ends.
    pub fn parse(letters: &str) -> Option<Self> {
        let (modifiers, rest) = Self::take(letters, Self::BLANKS);
        rest.is_empty().then_some(modifiers)
    }

    /// The letters of the command line, for the keys that have none of their own.
    pub fn parse_global(letters: &str) -> Result<Self> {
        Self::parse(letters).ok_or_else(|| {
            let known = Self::LETTERS;
            Error::invalid(format_args!("the ordering {letters:?} has letters other than {known}"))
        })
    }

    fn take(text: &str, blanks: Self) -> (Self, &str) {
        let rest = text.trim_start_matches(|letter| Self::LETTERS.contains(letter));
        let letters = text[..text.len() - rest.len()].chars();
        let bits = letters.filter_map(|letter| Self::LETTERS.find(letter));
        let each = bits.map(|bit| if bit == 0 { blanks } else { Self(1 << bit) });
        (each.fold(Self::default(), Self::with), rest)
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether any of `other` is in the set.
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the text is compared byte by byte as it stands, in either direction.
    pub const fn is_plain(self) -> bool {
        self.0 & !Self::REVERSE.0 == 0
    }

    /// Refuses letters that ask for two kinds of comparison.
    pub fn check(self) -> Result<()> {
        let textual = Self::DICTIONARY.with(Self::PRINTABLE).with(Self::RANDOM).with(Self::VERSION);
        let kinds = [Self::GENERAL, Self::HUMAN, Self::MONTH, Self::NUMERIC, textual];
        if kinds.iter().filter(|&&kind| self.has(kind)).count() <= 1 {
            return Ok(());
        }
        let clashing = self.0 & kinds.into_iter().fold(Self::default(), Self::with).0;
        let letters = Self::LETTERS.char_indices().filter(|(bit, _)| clashing >> bit & 1 == 1);
        let letters: String = letters.map(|(_, letter)| letter).collect();
        Err(Error::invalid(format!(
            "options '-{letters}' are incompatible: a key has one ordering"
        )))
    }
}

impl Key {
    /// Reads a specification that gives positions.
    pub fn parse(spec: &str) -> Result<Self> {
        Self::try_parse(spec).map_err(|why| {
            Error::invalid(format!(
                "invalid key {spec:?}: {why}. A key looks like 2,2 or 3.1,3.4nr; \
                 column names need --csv and --header"
            ))
        })
    }

    fn try_parse(spec: &str) -> Result<Self, String> {
        let (field, offset, rest) = take_position(spec)?;
        let offset = offset.unwrap_or(1).checked_sub(1).ok_or("characters are numbered from 1")?;
        let (modifiers, mut rest) = Modifiers::take(rest, Modifiers::START_BLANKS);
        let mut key = Key { start: KeyPosition { field, offset }, end: None, modifiers };
        if let Some(end) = rest.strip_prefix(',') {
            let (field, offset, letters) = take_position(end)?;
            let more;
            (more, rest) = Modifiers::take(letters, Modifiers::END_BLANKS);
            key.end = Some(KeyPosition { field, offset: offset.unwrap_or(0) });
            key.modifiers = modifiers.with(more);
        }
        match rest.chars().next() {
            Some(stray) => Err(format!("stray character {stray:?}")),
            None => Ok(key),
        }
    }

    /// Reads a specification that gives positions, or else `NAME` or `NAME:OPTS` for one of `columns`.
    pub fn parse_with_columns(spec: &str, columns: &impl Columns) -> Result<Self> {
        let positions = Self::try_parse(spec).ok();
        if let Some(key) = positions.filter(|key| columns.clone().nth(key.start.field).is_some()) {
            return Ok(key);
        }
        let split = spec.rsplit_once(':');
        let split = split.and_then(|(name, letters)| Some((name, Modifiers::parse(letters)?)));
        for (name, modifiers) in [(spec, Modifiers::default())].into_iter().chain(split) {
            if let Some(field) = find_column(name, columns)? {
                let position = KeyPosition { field, offset: 0 };
                return Ok(Key { start: position, end: Some(position), modifiers });
            }
        }
        let missing = match positions {
            Some(key) => format!("there is no column {}", key.start.field + 1),
            None => format!("no column is named {:?}", split.map_or(spec, |(name, _)| name)),
        };
        Err(Error::invalid(format!("{missing}: {}", describe(columns))))
    }
}

/// The column with exactly this name or, failing that, with other letter case or padding.
fn find_column(name: &str, columns: &impl Columns) -> Result<Option<usize>> {
    let loosely = |a: &[u8], b: &[u8]| a.trim_ascii().eq_ignore_ascii_case(b.trim_ascii());
    for same in [<[u8]>::eq, loosely] {
        let named =
            |(field, column): (usize, Vec<u8>)| same(&column, name.as_bytes()).then_some(field);
        let mut found = columns.clone().enumerate().filter_map(named);
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => {
                let (first, second) = (first + 1, second + 1);
                return Err(Error::invalid(format!(
                    "columns {first} and {second} are both named {name:?}: \
                     choose one by number, as in -k{first},{first}"
                )));
            }
            (Some(field), None) => return Ok(Some(field)),
            _ => {}
        }
    }
    Ok(None)
}

/// What a header holds, for someone who expected another.
fn describe(columns: &impl Columns) -> String {
    const SHOWN: usize = 20;
    let show =
        |name: Vec<u8>| format!("{:?}", String::from_utf8_lossy(&name[..name.len().min(80)]));
    let names: Vec<String> = columns.clone().take(SHOWN).map(show).collect();
    let more = if columns.clone().nth(SHOWN).is_some() { ", ..." } else { "" };
    format!(
        "the first record, taken as the header, has {}{more}. \
         Give another separator with -t, and remove any lines above the header",
        names.join(", ")
    )
}

/// Takes `F[.C]` off the front: the field from zero, the character as written, and the rest.
fn take_position(text: &str) -> Result<(usize, Option<usize>, &str), String> {
    let (field, rest) = take_number(text).ok_or("a field number is missing")?;
    let field = field.checked_sub(1).ok_or("fields are numbered from 1")?;
    let Some(rest) = rest.strip_prefix('.') else { return Ok((field, None, rest)) };
    let (offset, rest) = take_number(rest).ok_or("a number must follow the dot")?;
    Ok((field, Some(offset), rest))
}

/// A number too large to hold lies beyond every record, and so does the largest one.
fn take_number(text: &str) -> Option<(usize, &str)> {
    let text = text.trim_ascii_start();
    let text = text.strip_prefix('+').unwrap_or(text);
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    (!digits.is_empty()).then(|| (digits.parse().unwrap_or(usize::MAX), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(names: &[&str]) -> impl Columns {
        names.iter().map(|name| name.as_bytes().to_vec())
    }

    #[test]
    fn b_belongs_to_one_end_and_other_letters_to_the_key() {
        let key = Key::parse("2.3n,4.5br").unwrap();
        assert_eq!(key.start, KeyPosition { field: 1, offset: 2 });
        assert_eq!(key.end, Some(KeyPosition { field: 3, offset: 5 }));
        let expected = Modifiers::NUMERIC.with(Modifiers::REVERSE).with(Modifiers::END_BLANKS);
        assert_eq!(key.modifiers, expected);
    }

    #[test]
    fn a_bad_key_is_named() {
        for spec in ["", "0", "1.0", "1,0", "1,", "1.", "1x", "1,2.3.4", "price", "1é"] {
            let message = Key::parse(spec).unwrap_err().to_string();
            assert!(message.contains(&format!("{spec:?}")), "{message}");
        }
    }

    #[test]
    fn names_find_their_column() {
        let columns = columns(&["a", "A", " Price ", "x:n", "2020"]);
        let parse = |spec| Key::parse_with_columns(spec, &columns).unwrap();
        assert_eq!(parse("A"), Key::parse("2,2").unwrap());
        assert_eq!(parse("price:nr"), Key::parse("3,3nr").unwrap());
        assert_eq!(parse("x:n"), Key::parse("4,4").unwrap());
        assert_eq!(parse("2020:"), Key::parse("5,5").unwrap());
        assert_eq!(parse("2020"), Key::parse("5,5").unwrap());
        assert_eq!(parse("2"), Key::parse("2").unwrap());
    }

    #[test]
    fn a_repeated_name_is_refused() {
        let error = Key::parse_with_columns("a", &columns(&["a", "b", "a"])).unwrap_err();
        assert!(error.to_string().contains("columns 1 and 3"));
    }
}
