//! Putting fragments in order.
//!
//! The first unfinished range is the *head*, and writes straight to the destination. The others
//! hold their output in pages from a shared pool, or in scratch space once that is empty. Whoever
//! finishes the head also writes out the finished ranges behind it, so no worker waits for a turn.

use std::collections::BTreeMap;
use std::io::{BufRead, Write};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::destination::Destination;
use crate::Result;
use crate::disk::{Scratch, Spool, Stored};
use crate::lock::lock;
use crate::mapreduce::Tally;
use crate::mapreduce::plan::PAGE;
use crate::mapreduce::workers::Workers;

pub(in crate::mapreduce) struct ReorderBuffer<'a> {
    destination: Mutex<&'a mut dyn Destination>,
    scratch: &'a Scratch,
    state: Mutex<ReorderState>,
    head_moved: Condvar,
}

struct ReorderState {
    head: usize,
    finished: BTreeMap<usize, Fragment>,
    free_pages: Vec<Vec<u8>>,
    unallocated_pages: usize,
}

/// The output of a range that has not been written yet: its pages, and then the rest.
pub(in crate::mapreduce) struct Fragment {
    range: usize,
    partition: usize,
    pages: Vec<Vec<u8>>,
    spooling: Option<Spool>,
    stored: Option<Stored>,
    pub tally: Tally,
}

impl Fragment {
    /// A range's fragment, which is empty unless it is `stored` already.
    pub fn new(range: usize, partition: usize, stored: Option<Stored>) -> Self {
        Self {
            range,
            partition,
            pages: Vec::new(),
            spooling: None,
            stored,
            tally: Tally::default(),
        }
    }

    fn end_spool(&mut self) -> Result<()> {
        if let Some(spool) = self.spooling.take() {
            self.stored = Some(spool.finish()?);
        }
        Ok(())
    }
}

impl<'a> ReorderBuffer<'a> {
    /// Takes the ranges from `head` on.
    pub fn new(
        destination: &'a mut dyn Destination,
        scratch: &'a Scratch,
        pages: usize,
        head: usize,
    ) -> Self {
        let state = ReorderState {
            head,
            finished: BTreeMap::new(),
            free_pages: Vec::new(),
            unallocated_pages: pages,
        };
        let (destination, state) = (Mutex::new(destination), Mutex::new(state));
        Self { destination, scratch, state, head_moved: Condvar::new() }
    }

    /// Waits until `range` is fewer than `window` ranges behind the head, so that a slow
    /// destination holds the workers back.
    pub fn admit(&self, range: usize, window: usize, workers: &Workers) -> Result<()> {
        let mut state = lock(&self.state);
        while range - state.head >= window {
            workers.check()?;
            let waited = self.head_moved.wait_timeout(state, Duration::from_millis(50));
            (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        }
        Ok(())
    }

    /// Adds `page` to `fragment`, and leaves an empty page in its place.
    pub fn push(&self, fragment: &mut Fragment, page: &mut Vec<u8>) -> Result<()> {
        let mut state = lock(&self.state);
        let is_head = state.head == fragment.range;
        let spare = if is_head || fragment.spooling.is_some() { None } else { state.take_page() };
        drop(state);
        if let Some(spare) = spare {
            fragment.pages.push(std::mem::replace(page, spare));
            return Ok(());
        }
        if is_head {
            self.write_out(fragment)?;
            lock(&self.destination).write(fragment.partition, page)?;
        } else {
            let spool = match &mut fragment.spooling {
                Some(spool) => spool,
                none => none.insert(Spool::new(self.scratch.store(0)?)),
            };
            spool.write_all(page)?;
        }
        page.clear();
        Ok(())
    }

    /// Takes a whole fragment.
    pub fn finish(&self, mut fragment: Fragment) -> Result<()> {
        fragment.end_spool()?;
        let mut state = lock(&self.state);
        if state.head != fragment.range {
            state.finished.insert(fragment.range, fragment);
            return Ok(());
        }
        loop {
            drop(state);
            self.write_out(&mut fragment)?;
            lock(&self.destination).end_range(fragment.range, fragment.tally)?;
            state = lock(&self.state);
            state.head += 1;
            self.head_moved.notify_all();
            let Some(next) = state.finished.remove(&(fragment.range + 1)) else { return Ok(()) };
            fragment = next;
        }
    }

    /// Writes all that the head holds.
    fn write_out(&self, fragment: &mut Fragment) -> Result<()> {
        let mut destination = lock(&self.destination);
        destination.write(fragment.partition, &[])?;
        for mut page in fragment.pages.drain(..) {
            destination.write(fragment.partition, &page)?;
            page.clear();
            lock(&self.state).free_pages.push(page);
        }
        fragment.end_spool()?;
        let Some(mut stored) = fragment.stored.take().map(|stored| stored.reader()) else {
            return Ok(());
        };
        while let bytes @ [_, ..] = stored.fill_buf()? {
            destination.write(fragment.partition, bytes)?;
            let len = bytes.len();
            stored.consume(len);
        }
        Ok(())
    }
}

impl ReorderState {
    fn take_page(&mut self) -> Option<Vec<u8>> {
        self.free_pages.pop().or_else(|| {
            self.unallocated_pages = self.unallocated_pages.checked_sub(1)?;
            Some(Vec::with_capacity(PAGE))
        })
    }
}
