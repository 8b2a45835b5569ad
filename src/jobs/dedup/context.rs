//! What all the stages share.

use std::sync::atomic::AtomicBool;

use super::document::{COMPARABLE_REFERENCES, Side};
use super::options::Options;
use crate::codec::{Decode, Encode};
use crate::corpus::Corpus;
use crate::mapreduce::{Dataset, Engine, Job, Shuffle};
use crate::{Error, Result};

pub(super) struct Dedup<'a> {
    pub engine: &'a Engine,
    pub input: &'a Corpus,
    pub reference: Option<&'a Corpus>,
    pub options: &'a Options,
    /// A stage with all the settings, so that a checkpoint refuses other ones from the start.
    pub job: Job,
    /// Whether a mapper has measured a record's rank under `--keep`, and refused it.
    pub has_refused_rank: AtomicBool,
}

impl Dedup<'_> {
    /// Has `map` read each corpus for the first time. Gives one shuffle, in which the reference's
    /// values come first.
    pub fn map_both<K, V>(
        &self,
        map: impl Fn(&Corpus, Side) -> Result<Shuffle<K, V>>,
    ) -> Result<Shuffle<K, V>> {
        self.reread_both(|corpus, side| match side {
            Side::Reference => self.map_reference(|| map(corpus, side)),
            Side::Input => map(corpus, side),
        })
    }

    /// The same for a later reading.
    pub fn reread_both<K, V>(
        &self,
        map: impl Fn(&Corpus, Side) -> Result<Shuffle<K, V>>,
    ) -> Result<Shuffle<K, V>> {
        // The input goes first, since an engine's statistics describe its first stage.
        let input = map(self.input, Side::Input)?;
        match self.reference {
            Some(reference) => map(reference, Side::Reference)?.union(input),
            None => Ok(input),
        }
    }

    /// Runs the first reading of the reference, whose mappers [note](Side::note) each document.
    /// An empty reference is refused, since it would pass any input as clean.
    pub fn map_reference<T>(&self, map: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = self.counter(COMPARABLE_REFERENCES);
        let mapped = map()?;
        if self.counter(COMPARABLE_REFERENCES) > before {
            return Ok(mapped);
        }
        Err(Error::invalid(
            "the reference is empty: no document of --against has anything to compare",
        )
        .hint("if its text is in another field, name that with --against-field"))
    }

    pub fn counter(&self, name: &str) -> u64 {
        self.engine.stats().counters.get(name).copied().unwrap_or(0)
    }

    /// The same pairs in the order of their keys, so that a cursor can look them up.
    pub fn sorted<K, V>(&self, pairs: Dataset<K, V>) -> Result<Dataset<K, V>>
    where
        K: Encode + Decode,
        V: Encode + Decode,
    {
        Self::in_order(self.job.clone().emits().shuffle(pairs)?)
    }

    /// All the pairs of `shuffle`.
    pub fn in_order<K, V>(shuffle: Shuffle<K, V>) -> Result<Dataset<K, V>>
    where
        K: Encode + Decode,
        V: Encode + Decode,
    {
        shuffle.collect_fn(|key, values, out| {
            let key: K = key.decode()?;
            values.iter::<V>().try_for_each(|value| out.emit(&key, &value?))
        })
    }
}
