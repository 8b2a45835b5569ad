//! What a sort is asked to do, and what follows from that.

use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::fields::Fields;
use super::input::{HeaderRule, SortHeader};
use super::key::{Key, KeyPosition, Modifiers};
use super::order::Order;
use super::style::{Duplicates, Style};
use crate::io::Framing;
use crate::mapreduce::{Engine, Job};
use crate::{Error, Result};

/// The options of a [`Sort`](super::Sort). The default sorts lines by their bytes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Keys as `sort -k` takes them, such as `2,2nr`; in a CSV file with a header, also `price:nr`.
    pub keys: Vec<String>,
    /// Letters out of `bdfghiMnRrV`, for each key that has none of its own.
    pub ordering: String,
    /// The byte between fields. Without one, fields start at blanks, or in CSV after commas.
    pub separator: Option<u8>,
    /// Records with equal keys stay in input order, rather than being compared whole.
    pub stable: bool,
    /// Only the first record of each key is written.
    pub unique: bool,
    /// As `unique`, with the number of records and a tab before each.
    pub count: bool,
    /// The most records to write, beside the header.
    pub limit: Option<u64>,
    /// Records end in a zero byte rather than a line feed.
    pub zero_terminated: bool,
    /// Records and fields follow CSV quoting.
    pub csv: bool,
    /// Each file's first record is a header.
    pub header: bool,
    /// The records that start with these bytes are comments, which go on top.
    pub header_prefix: Option<Vec<u8>>,
    /// Records have this many bytes, and no terminator.
    pub record_size: Option<usize>,
    /// The first key is this many bytes at the start of a fixed-width record.
    pub key_size: Option<usize>,
    /// Files named `.gz`, `.zst`, `.bz2` or `.xz` are decompressed.
    pub decompress: bool,
    /// A file whose first 16 bytes choose the order `R`, which is otherwise new each time.
    pub random_source: Option<PathBuf>,
}

impl Options {
    /// A job that notes each option under its flag, for a checkpoint's refusal to name.
    pub(super) fn job(&self, engine: &Engine) -> Job {
        let text = |bytes: &[u8]| bytes.escape_ascii().to_string();
        let given = |value: Option<String>| value.unwrap_or("not given".into());
        let ordering: Vec<_> = self.ordering.chars().map(|letter| format!("-{letter}")).collect();
        Job::new(engine)
            .setting("the command", "sort")
            .setting("-k", format_args!("{:?}", self.keys))
            .setting("the ordering", ordering.join(" "))
            .setting("-t", given(self.separator.map(|byte| text(&[byte]))))
            .setting("-s", self.stable)
            .setting("-u", self.unique)
            .setting("-z", self.zero_terminated)
            .setting("--count", self.count)
            .setting("--limit", given(self.limit.map(|limit| limit.to_string())))
            .setting("--csv", self.csv)
            .setting("--header", self.header)
            .setting("--header-prefix", given(self.header_prefix.as_deref().map(text)))
            .setting("--record-size", given(self.record_size.map(|size| size.to_string())))
            .setting("--key-size", given(self.key_size.map(|size| size.to_string())))
            .setting("decompressing by name", self.decompress)
    }

    pub(super) fn style(&self, cap: usize) -> Result<Style> {
        let duplicates = match (self.count, self.unique) {
            (true, _) => Duplicates::Count,
            (_, true) => Duplicates::Drop,
            _ => Duplicates::Keep,
        };
        Ok(Style { framing: self.framing(cap)?, duplicates, limit: self.limit })
    }

    fn framing(&self, cap: usize) -> Result<Framing> {
        let terminator = if self.zero_terminated { 0 } else { b'\n' };
        let invalid = |why: &str| Err(Error::invalid(why));
        match (self.record_size, self.key_size, self.fields()) {
            (None, Some(_), _) => invalid("--key-size needs --record-size"),
            (None, _, Fields::Quoted(b'"' | b'\n')) => {
                invalid("with --csv, -t cannot be a quote or a line break")
            }
            (None, _, Fields::Quoted(separator)) => Ok(Framing::Csv { separator, terminator }),
            (None, ..) => Ok(Framing::Lines { terminator }),
            (Some(_), ..) if self.csv || self.zero_terminated => {
                invalid("--record-size cannot be used with --csv or -z")
            }
            (Some(0), ..) => invalid("--record-size must be at least 1"),
            (Some(size), Some(key), _) if key == 0 || key > size => {
                invalid("--key-size must be from 1 to --record-size")
            }
            (Some(size), ..) if size > cap / 8 => {
                Err(Error::memory(format_args!("--record-size {size}"), size.saturating_mul(8)))
            }
            (Some(size), ..) => Ok(Framing::Fixed { size }),
        }
    }

    fn fields(&self) -> Fields {
        match self.separator {
            separator if self.csv => Fields::Quoted(separator.unwrap_or(b',')),
            separator => separator.map_or(Fields::Blanks, Fields::Separated),
        }
    }

    pub(super) fn header_rule(&self) -> Result<HeaderRule> {
        match &self.header_prefix {
            Some(prefix) if prefix.is_empty() => {
                Err(Error::invalid("--header-prefix is empty, which every line starts with"))
            }
            prefix => Ok(HeaderRule { prefix: prefix.clone(), names: self.header }),
        }
    }

    /// Whether the keys can be read only after the header has been.
    pub(super) fn has_columns(&self) -> bool {
        self.csv && (self.header || self.header_prefix.is_some())
    }

    pub(super) fn order(&self, engine: &Engine, header: Option<&SortHeader>) -> Result<Order> {
        let global = Modifiers::parse_global(&self.ordering)?;
        let columns = header.and_then(SortHeader::columns);
        let leading = self.key_size.map(|offset| {
            Ok(Key { end: Some(KeyPosition { field: 0, offset }), ..Key::default() })
        });
        let keys = leading.into_iter().chain(self.keys.iter().map(|spec| match &columns {
            Some(columns) => Key::parse_with_columns(spec, columns),
            // Without any records, there is nothing that a name could fail to find.
            None if self.has_columns() && header.is_none() => Ok(Key::default()),
            None => Key::parse(spec),
        }));
        let stable = self.stable || self.unique || self.count;
        let mut order = Order::new(keys.collect::<Result<_>>()?, global, self.fields(), stable)?;
        if order.is_random() {
            order.set_seed(seed(engine, self.random_source.as_deref())?);
        }
        Ok(order)
    }
}

/// The seed of a random order, from the first bytes of `random_source` or else new.
pub(super) fn seed(engine: &Engine, random_source: Option<&Path>) -> Result<u64> {
    let Some(path) = random_source else {
        if engine.config().checkpoint.is_some() {
            return Err(Error::invalid(
                "with --checkpoint, -R needs --random-source, so that the order stays the same",
            ));
        }
        return Ok(RandomState::new().hash_one(()));
    };
    let mut bytes = [0; 16];
    let read = engine.disk().open(path)?.read_exact(&mut bytes);
    read.map_err(|error| Error::io("read 16 random bytes from", path, error))?;
    Ok(xxhash_rust::xxh3::xxh3_64(&bytes))
}
