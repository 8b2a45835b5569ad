//! What counts as a duplicate, and which one stays.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::analysis::{Analysis, Analyzer};
use crate::corpus;
use crate::mapreduce::Job;
use crate::{Error, Result};

/// The most words in a shingle or an overlap.
const MOST_WORDS: usize = 1000;

/// The most hashes in a signature: bands times rows.
const MOST_HASHES: usize = 16_384;

/// The bytes in a window of [`Repeats::Spans`].
const SPAN_BYTES: RangeInclusive<usize> = 16..=65_536;

/// By default, records with the same text are duplicates, and the first one stays. Records without a
/// text field are compared whole.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// If there are any, duplicates are records with the same values in these fields.
    pub keys: Vec<String>,
    /// Duplicates are records that share a MinHash band, directly or through a chain of others.
    pub near: bool,
    /// The words in a shingle: 5 by default.
    pub shingle: usize,
    /// The bands in a signature: 14 by default.
    pub bands: usize,
    /// The hashes in a band: 8 by default.
    pub rows: usize,
    /// Chooses the hash functions of the signatures.
    pub seed: u64,
    /// Removes just the records that share so many consecutive words with a reference document.
    pub overlap: Option<usize>,
    /// With `overlap`, ignores an n-gram that more input records have than this, as boilerplate.
    pub max_matches: Option<u64>,
    /// The reference's text fields, if they are not the input's.
    pub against_fields: Vec<String>,
    /// The reference's format, if it is not the input's.
    pub against_format: Option<corpus::Format>,
    /// Cuts these repeats out of the texts, instead of removing whole records.
    pub repeats: Option<Repeats>,
    /// Lines and paragraphs of fewer bytes stay, even if they repeat.
    pub min_bytes: usize,
    /// Removes nothing, and adds a field of this name that says what would have gone.
    pub mark: Option<String>,
    /// What makes the words.
    pub analyzer: Analyzer,
    /// Whether accents are removed from them.
    pub fold_accents: bool,
    /// Which record of a group stays.
    pub keep: Keep,
    /// Whether records need ids, as they do for the [`SideOutputs`](super::SideOutputs).
    pub ids: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            near: false,
            shingle: 5,
            bands: 14,
            rows: 8,
            seed: 0,
            overlap: None,
            max_matches: None,
            against_fields: Vec::new(),
            against_format: None,
            repeats: None,
            min_bytes: 0,
            mark: None,
            analyzer: Analyzer::default(),
            fold_accents: false,
            keep: Keep::First,
            ids: false,
        }
    }
}

impl Options {
    /// Adds what the job needs to the `options` that its corpus is to be opened with.
    pub fn reading(&self, options: corpus::Options) -> corpus::Options {
        let options = self.keep.field().into_iter().fold(options, corpus::Options::ordered_field);
        let options = match (&self.mark, self.repeats) {
            (None, _) => options,
            (Some(field), None) => options.added_field(field, r#"{"of":"id","size":1}"#),
            (Some(field), Some(_)) => options.added_field(field, "[[0,1]]"),
        };
        self.comparing(options, self.keep == Keep::Longest).whole_records().keep_blank()
    }

    /// The same for the reference corpus, which is read whole whatever the globs and the filter.
    pub fn reading_reference(&self, options: corpus::Options) -> corpus::Options {
        self.comparing(options.for_reference(self.against_format, &self.against_fields), false)
    }

    /// Asks for the fields that records are compared by, and for their ids if those are written.
    fn comparing(&self, options: corpus::Options, ranks_by_text: bool) -> corpus::Options {
        let options = self.keys.iter().fold(options, corpus::Options::compared_field);
        let needs_ids = self.ids || (self.mark.is_some() && self.repeats.is_none());
        let options = if needs_ids { options } else { options.without_ids() };
        if ranks_by_text || self.near || self.overlap.is_some() || self.repeats.is_some() {
            options
        } else if self.keys.is_empty() {
            options.optional_text().whole_records()
        } else {
            options.without_text()
        }
    }

    /// Notes in `job` all that affects the result, so that a checkpoint refuses other options.
    pub(super) fn settings(&self, job: Job) -> Job {
        job.setting("the command", "dedup")
            .setting("--key", format_args!("{:?}", self.keys))
            .setting("--near", self.near)
            .setting("--shingle", self.shingle)
            .setting("--bands", self.bands)
            .setting("--rows", self.rows)
            .setting("--seed", self.seed)
            .setting("--overlap", self.overlap.unwrap_or(0))
            .setting("--max-matches", self.max_matches.unwrap_or(0))
            .setting("what is cut", self.repeats.map_or("nothing".into(), |it| it.to_string()))
            .setting("--min-bytes", self.min_bytes)
            .setting("--mark", self.mark.as_deref().unwrap_or_default())
            .setting("--analyzer", self.analysis())
            .setting("--keep", &self.keep)
    }

    pub(super) fn analysis(&self) -> Analysis {
        Analysis::new(self.analyzer, self.fold_accents)
    }

    /// Refuses options that contradict each other, or are past their limits.
    pub fn check(&self, has_reference: bool) -> Result<()> {
        let Self { shingle, bands, rows, overlap, repeats, .. } = *self;
        let ways = [!self.keys.is_empty(), self.near, overlap.is_some(), repeats.is_some()];
        let why = if ways.into_iter().filter(|given| *given).count() > 1 {
            "--key, --near, --overlap, --spans, --lines and --paragraphs each say what a duplicate is; \
             give one of them"
                .into()
        } else if overlap.is_some() && !has_reference {
            "--overlap needs a reference corpus; name one with --against".into()
        } else if !self.against_fields.is_empty() && !has_reference {
            "--against-field needs a reference corpus; name one with --against".into()
        } else if !self.against_fields.is_empty() && !self.keys.is_empty() {
            "--against-field names a text, and --key compares other fields; give one of them".into()
        } else if overlap.is_some() && self.keep != Keep::First {
            "--keep means nothing with --overlap, where the reference always wins".into()
        } else if let Some(repeats) = repeats.filter(|_| self.keep != Keep::First) {
            format!("--keep means nothing with {repeats}, where the first copy always stays")
        } else if self.max_matches.is_some() && overlap.is_none() {
            "--max-matches needs --overlap".into()
        } else if self.mark.as_deref() == Some("") {
            "--mark needs the name of a field".into()
        } else if self.max_matches == Some(0) {
            "--max-matches 0 would ignore every n-gram; it is from 1".into()
        } else if self.min_bytes > 0
            && !matches!(repeats, Some(Repeats::Lines | Repeats::Paragraphs))
        {
            "--min-bytes needs --lines or --paragraphs".into()
        } else if let Some(Repeats::Spans(bytes)) = repeats
            && !SPAN_BYTES.contains(&bytes)
        {
            format!("--spans {bytes}: it is from {} to {}", SPAN_BYTES.start(), SPAN_BYTES.end())
        } else if let Some(words) = overlap.filter(|words| !(1..=MOST_WORDS).contains(words)) {
            format!("--overlap {words}: it is from 1 to {MOST_WORDS}")
        } else if !(1..=MOST_WORDS).contains(&shingle) {
            format!("--shingle {shingle}: it is from 1 to {MOST_WORDS}")
        } else if !(1..=MOST_HASHES).contains(&bands.saturating_mul(rows)) {
            format!(
                "--bands {bands} times --rows {rows}: a signature has from 1 to {MOST_HASHES} hashes"
            )
        } else {
            return Ok(());
        };
        Err(Error::invalid(why))
    }
}

/// What to cut out of each text. The first copy in input order stays, whether it is in the same text,
/// in an earlier one or in the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repeats {
    /// Every byte that lies in a stretch of so many bytes, from 16 to 65,536, which also starts at an
    /// earlier place. A character goes only if all its bytes do.
    Spans(usize),
    /// Each line that stood earlier, with its end. LF and CRLF are alike, and blank lines stay.
    Lines,
    /// The same for the text between blank lines. The blank lines after a paragraph go with it.
    Paragraphs,
}

/// As the command's flag.
impl Display for Repeats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Spans(bytes) => write!(f, "--spans {bytes}"),
            Self::Lines => f.write_str("--lines"),
            Self::Paragraphs => f.write_str("--paragraphs"),
        }
    }
}

/// Which record of a group stays. Of equals, the first does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// The first in the input.
    #[default]
    First,
    /// The last.
    Last,
    /// The one with the most bytes of text.
    Longest,
    /// The one with the greatest value in this field, in the order of `sort --by`. A record without
    /// a value loses to all that have one.
    Max(String),
    /// The one with the least.
    Min(String),
}

impl Keep {
    pub(super) fn field(&self) -> Option<&str> {
        match self {
            Self::Max(field) | Self::Min(field) => Some(field),
            _ => None,
        }
    }
}

impl FromStr for Keep {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match (text, text.split_once(':').filter(|(_, field)| !field.is_empty())) {
            ("first", _) => Self::First,
            ("last", _) => Self::Last,
            ("longest", _) => Self::Longest,
            (_, Some(("max", field))) => Self::Max(field.into()),
            (_, Some(("min", field))) => Self::Min(field.into()),
            _ => {
                return Err(Error::invalid(
                    "--keep is first, last, longest, max:FIELD or min:FIELD",
                ));
            }
        })
    }
}

impl Display for Keep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::First => f.write_str("first"),
            Self::Last => f.write_str("last"),
            Self::Longest => f.write_str("longest"),
            Self::Max(field) => write!(f, "max:{field}"),
            Self::Min(field) => write!(f, "min:{field}"),
        }
    }
}
