//! Holds items back for a few steps, so that the cache lines that they need have time to arrive.

use std::collections::VecDeque;

const STEPS: usize = 8;

/// A queue that gives each item back, in order, [`STEPS`] pushes later.
pub(super) struct Delay<T>(VecDeque<T>);

impl<T> Delay<T> {
    pub fn new() -> Self {
        Self(VecDeque::with_capacity(STEPS))
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Option<T> {
        let due = if self.0.len() == STEPS { self.0.pop_front() } else { None };
        self.0.push_back(item);
        due
    }

    /// Gives the next item without waiting.
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop_front()
    }
}
