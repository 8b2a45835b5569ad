//! Keeps the runs of long n-grams smaller than the input, by counting a *slice* of them at a time.
//!
//! No encoding can: nearly every word of a text starts a new 5-gram, which shares only its first
//! word or two with the one before it in a run. So mappers earn credit by reading, and spend it
//! on runs. One that runs out moves the slice's end down to the word that it has reached. Reducers
//! ignore what lies beyond the last such end, and the next reading of the input starts there.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::lock::lock;

/// The n-grams from one key up to another. Both keys are a word and a space.
#[derive(Default)]
pub(super) struct KeySlice {
    pub from: Vec<u8>,
    to: Mutex<Option<Vec<u8>>>,
    /// How many more readings may follow this one.
    readings_left: u32,
    credit: AtomicI64,
}

impl KeySlice {
    /// However long the n-grams, a slice is not cut to less than this part of them.
    pub const LEAST_PART: usize = 6;

    /// All the n-grams, until a mapper finds them too many. The default slice is never cut.
    pub fn first() -> Self {
        Self { readings_left: 2 * Self::LEAST_PART as u32, ..Self::default() }
    }

    /// The slice that follows, once all the mappers are done with this one.
    pub fn next(&self) -> Option<Self> {
        Some(Self { from: self.end()?, readings_left: self.readings_left - 1, ..Self::default() })
    }

    /// Where it ends so far, unless it takes all the rest.
    pub fn end(&self) -> Option<Vec<u8>> {
        lock(&self.to).clone()
    }

    /// Earns credit for `text_bytes`, and takes all there is. A tenth is held back, since a run
    /// can only be cut between first words.
    pub fn take_credit(&self, text_bytes: usize) -> i64 {
        self.credit.swap(0, Relaxed) + (text_bytes / 10 * 9) as i64
    }

    /// Gives back what a run has not used, or has overdrawn.
    pub fn return_credit(&self, credit: i64) {
        self.credit.fetch_add(credit, Relaxed);
    }

    /// Makes it end at `key` or before, and says whether it could.
    pub fn cut(&self, key: &[u8]) -> bool {
        let mut to = lock(&self.to);
        if self.readings_left > 0 && to.as_ref().is_none_or(|to| key < &to[..]) {
            *to = Some(key.into());
        }
        self.readings_left > 0
    }
}
