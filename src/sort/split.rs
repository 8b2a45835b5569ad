//! Cutting runs into key ranges, from their sparse indexes alone.

use super::code::MOST_SHARED;
use super::run::RunReader;
use super::sample::Sample;
use super::{Keys, Merge, Records, Run};
use crate::Result;

fn samples(run: &Run) -> RunReader {
    RunReader::new(&run.samples, run.samples.start)
}

/// Walks up the keys of some runs, by weight. The sparse indexes are sorted, so this is one more
/// merge, and holds nothing but them.
pub(crate) struct Splitter {
    samples: Merge,
    key: Vec<u8>,
    weight: u64,
}

impl Splitter {
    /// The bytes that a splitter or a [`Seeker`] holds.
    pub fn memory(runs: &[Run]) -> usize {
        runs.iter().map(|run| run.samples.largest as usize + RunReader::OVERHEAD).sum()
    }

    pub fn new(runs: &[Run]) -> Result<Self> {
        // At any key, each run is on average half a step past its last sample.
        let mut weight = 0;
        for mut first in runs.iter().map(samples) {
            let half = first.next()?.map_or(0, |(_, value)| Sample::read(value).weight / 2);
            weight = half.saturating_add(weight);
        }
        let samples = Merge::new(runs.iter().map(samples), &Keys::default(), &[], None)?;
        Ok(Self { samples, key: Vec::new(), weight })
    }

    /// The next key at which a cut splits no group, after about how much weight lies before it.
    pub fn next(&mut self) -> Result<Option<(u64, &[u8])>> {
        while self.samples.advance()? {
            let (key, value) = self.samples.current();
            self.weight = self.weight.saturating_add(Sample::read(value).weight);
            if key != self.key {
                key.clone_into(&mut self.key);
                return Ok(Some((self.weight, &self.key)));
            }
        }
        Ok(None)
    }
}

/// Keys at which some runs can be cut without splitting a group, by the weight before them.
pub(crate) enum Cuts {
    Sampled(Splitter),
    /// Samples are cut short, so keys that share a very long prefix take a merge of the runs.
    Exact {
        merge: Merge,
        keys: Keys,
        weight: u64,
        group: Vec<u8>,
    },
}

impl Cuts {
    pub fn new(runs: &[Run], keys: &Keys) -> Result<Self> {
        for mut samples in runs.iter().map(samples) {
            while samples.advance()? {
                if samples.key().len() >= MOST_SHARED {
                    let merge = Merge::of(runs, &Keys::default())?;
                    return Ok(Self::Exact {
                        merge,
                        keys: keys.clone(),
                        weight: 0,
                        group: Vec::new(),
                    });
                }
            }
        }
        Splitter::new(runs).map(Self::Sampled)
    }

    /// The next cut that has at least `least` weight before it, after that weight.
    pub fn first_from(&mut self, least: u64) -> Result<Option<(u64, &[u8])>> {
        match self {
            Self::Sampled(splitter) => {
                while let Some((weight, _)) = splitter.next()? {
                    if weight >= least {
                        return Ok(Some((weight, &splitter.key)));
                    }
                }
            }
            Self::Exact { merge, keys, weight, group } => {
                while let Some((key, value)) = merge.next()? {
                    let before = *weight;
                    *weight += (key.len() + value.len() + 1) as u64;
                    if keys.group(key) != group {
                        keys.group(key).clone_into(group);
                        if before >= least.max(1) {
                            return Ok(Some((before, group)));
                        }
                    }
                }
            }
        }
        Ok(None)
    }
}

/// Finds where to start reading runs, for keys that it is given in order.
pub(crate) struct Seeker {
    runs: Vec<RunPlace>,
}

struct RunPlace {
    /// At the first sample that has not been passed, while there is one.
    samples: Option<RunReader>,
    block: u64,
}

impl Seeker {
    pub fn new(runs: &[Run]) -> Result<Self> {
        let place = |run: &Run| {
            let mut samples = samples(run);
            Ok(RunPlace {
                samples: samples.advance()?.then_some(samples),
                block: run.records.start,
            })
        };
        Ok(Self { runs: runs.iter().map(place).collect::<Result<_>>()? })
    }

    /// For each run, a block that lies at or before its first record from `key` on.
    pub fn seek(&mut self, key: &[u8]) -> Result<Vec<u64>> {
        // Samples are cut at this length, and say nothing about what follows.
        let key = &key[..key.len().min(MOST_SHARED)];
        let seek = |place: &mut RunPlace| {
            while let Some(samples) = place.samples.as_mut().filter(|samples| samples.key() < key) {
                place.block = place.block.saturating_add(Sample::read(samples.current().1).advance);
                if !samples.advance()? {
                    place.samples = None;
                }
            }
            Ok(place.block)
        };
        self.runs.iter_mut().map(seek).collect()
    }
}
