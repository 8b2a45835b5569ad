//! A vector whose capacity is reserved from the budget.

use std::io::BufRead;
use std::ops::Deref;

use crate::size::Size;
use crate::{Budget, Error, Reservation, Result};

pub(super) struct ReservedVec<T> {
    items: Vec<T>,
    name: &'static str,
    memory: Reservation,
}

impl<T: Clone> ReservedVec<T> {
    /// `name` says what it holds, if the budget ever refuses it.
    pub fn new(budget: &Budget, name: &'static str) -> Result<Self> {
        Ok(Self { items: Vec::new(), name, memory: budget.reserve(name, 0)? })
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<()> {
        self.make_room(1).map(|()| self.items.push(item))
    }

    #[inline]
    pub fn extend(&mut self, items: &[T]) -> Result<()> {
        self.make_room(items.len()).map(|()| self.items.extend_from_slice(items))
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// Empties it, and gives its memory back if that is more than `bytes`.
    pub fn shrink_to(&mut self, bytes: usize) -> Result<()> {
        self.items.clear();
        if self.memory.bytes() > bytes {
            self.items = Vec::new();
            self.memory.resize(0)?;
        }
        Ok(())
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.items
    }

    #[inline]
    pub fn make_room(&mut self, more: usize) -> Result<()> {
        if self.items.capacity() - self.items.len() >= more { Ok(()) } else { self.grow(more) }
    }

    /// Refuses so many more `bytes` if the budget lacks them, and otherwise does nothing.
    pub fn check_room(&mut self, bytes: usize) -> Result<()> {
        let held = self.memory.bytes();
        self.reserve(held + bytes).and_then(|()| self.memory.resize(held))
    }

    fn reserve(&mut self, bytes: usize) -> Result<()> {
        self.memory.resize(bytes).map_err(|refusal| {
            // A line is copied once more if it matches, and other shares grow with the cap.
            let enough = refusal.memory_needed().map_or(0, |total| total.saturating_mul(3));
            Error::memory(format_args!("{} ({})", self.name, Size(bytes as u64)), enough)
        })
    }

    #[cold]
    fn grow(&mut self, more: usize) -> Result<()> {
        let (old, len) = (self.items.capacity(), self.items.len());
        // A damaged index may ask for any size.
        let capacity = (len + more.min(1 << 48)).max(old + old / 2).max(1024 / size_of::<T>());
        // While it grows, it holds both copies.
        self.reserve((len + capacity) * size_of::<T>())?;
        self.items.try_reserve_exact(capacity - len).map_err(std::io::Error::from)?;
        self.memory.resize(capacity * size_of::<T>())
    }
}

impl ReservedVec<u8> {
    /// Appends whole lines of `text` until it holds at least `least` bytes, or the text ends.
    pub fn read_lines(&mut self, text: &mut impl BufRead, least: usize) -> Result<()> {
        loop {
            let piece = text.fill_buf()?;
            let from = least.saturating_sub(self.len() + 1).min(piece.len());
            let end = memchr::memchr(b'\n', &piece[from..]).map(|at| from + at + 1);
            let taken = end.unwrap_or(piece.len());
            self.extend(&piece[..taken])?;
            text.consume(taken);
            if end.is_some() || taken == 0 {
                return Ok(());
            }
        }
    }
}

impl<T> Deref for ReservedVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}
