//! What a sort by fields is asked to do.

use std::path::PathBuf;

use super::key::FieldKey;
use crate::corpus;
use crate::jobs::sort::key::Modifiers;
use crate::jobs::sort::options::seed;
use crate::mapreduce::Engine;
use crate::{Error, Result};

/// The options of a sort by fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `FIELD` or `FIELD:OPTS`, where `OPTS` are letters out of `bdfghiMnRrsV`. A later key breaks
    /// the ties of an earlier one, and input order breaks those that are left.
    pub keys: Vec<String>,
    /// Letters out of `bdfghiMnRrV`, for each key that has none of its own.
    pub ordering: String,
    /// Of the records with equal keys, only the first is written.
    pub unique: bool,
    /// The most records to write.
    pub limit: Option<u64>,
    /// A file whose first 16 bytes choose the order `R`, which is otherwise new each time.
    pub random_source: Option<PathBuf>,
}

impl Options {
    /// Adds what the job needs to the `options` that its corpus is to be opened with.
    pub fn reading(&self, options: corpus::Options) -> corpus::Options {
        let options = options.whole_records().without_ids().without_text().keep_blank();
        // What is wrong with a key is reported when the job runs.
        let global = Modifiers::parse_global(&self.ordering).unwrap_or_default();
        let keys = self.keys.iter().flat_map(|key| FieldKey::parse(key, global));
        keys.fold(options, |options, key| key.reading(options))
    }

    /// The keys, and the seed of any that is random.
    pub(super) fn parse(&self, engine: &Engine) -> Result<(Vec<FieldKey>, u64)> {
        let global = Modifiers::parse_global(&self.ordering)?;
        let keys: Vec<_> =
            self.keys.iter().map(|key| FieldKey::parse(key, global)).collect::<Result<_>>()?;
        if keys.is_empty() {
            return Err(Error::invalid("a sort by fields needs at least one key"));
        }
        let is_random = keys.iter().any(|key| key.hash_prefix().is_some());
        let seed = if is_random { seed(engine, self.random_source.as_deref())? } else { 0 };
        Ok((keys, seed))
    }
}
