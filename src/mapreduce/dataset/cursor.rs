//! Reading a dataset in order, and by key.

use std::marker::PhantomData;

use crate::codec::{Decode, Encode, decode};
use crate::mapreduce::Accepts;
use crate::sort::{Records, Run, Scan};
use crate::{Error, Result};

/// A key that is further ahead than this many pairs is found through the sparse indexes.
const WORTH_A_JUMP: usize = 1 << 15;

/// A place in a [`Dataset`](super::Dataset). It iterates over the pairs from there, and in a
/// sorted dataset it can move to any key: cheaply if the keys that it is asked for ascend.
pub struct Cursor<'a, K, V> {
    scan: Scan<'a>,
    is_sorted: bool,
    state: CursorState,
    /// The last key that was sought. All the pairs behind the cursor have smaller keys, or else
    /// that of the last pair given.
    sought: Vec<u8>,
    scratch: Vec<u8>,
    types: PhantomData<fn() -> (K, V)>,
}

#[derive(Clone, Copy, PartialEq)]
enum CursorState {
    Start,
    /// The scan is at the first pair from `sought` on.
    Found,
    /// The scan is at a pair that the iterator has given.
    Given,
    /// No pair has a key from `sought` on.
    NotFound,
    /// The iterator has given the last pair, or an error.
    Ended,
}

impl<'a, K, V> Cursor<'a, K, V> {
    pub(super) fn new(runs: &'a [Run], is_sorted: bool) -> Self {
        let (sought, scratch, types) = Default::default();
        Self { scan: Scan::new(runs), is_sorted, state: CursorState::Start, sought, scratch, types }
    }

    /// Moves to the first pair whose key is not less than `key`, and says whether it is equal.
    #[inline]
    pub fn seek<T: Encode + ?Sized>(&mut self, key: &T) -> Result<bool>
    where
        K: Accepts<T>,
    {
        self.scratch.clear();
        key.encode_last(&mut self.scratch);
        let is_ahead = match self.state {
            CursorState::Found | CursorState::NotFound => self.scratch >= self.sought,
            CursorState::Given => self.scratch[..] > *self.scan.current().0,
            CursorState::Start | CursorState::Ended => false,
        };
        std::mem::swap(&mut self.sought, &mut self.scratch);
        let mut found =
            if is_ahead { self.state != CursorState::NotFound } else { self.restart()? };
        let mut steps = 0;
        while found && *self.scan.current().0 < self.sought[..] {
            steps += 1;
            found = if steps == WORTH_A_JUMP { self.skip_ahead()? } else { self.scan.advance()? };
        }
        self.state = if found { CursorState::Found } else { CursorState::NotFound };
        Ok(found && self.scan.current().0 == self.sought)
    }

    /// The first value of `key`, if it has any.
    #[inline]
    pub fn get<T: Encode + ?Sized>(&mut self, key: &T) -> Result<Option<V>>
    where
        K: Accepts<T>,
        V: Decode,
    {
        self.seek(key)?.then(|| decode(self.scan.current().1)).transpose()
    }

    /// Calls `each` with every value of `key`, and moves to the next key.
    #[inline]
    pub fn for_each_value<T: Encode + ?Sized>(
        &mut self,
        key: &T,
        mut each: impl FnMut(V) -> Result<()>,
    ) -> Result<()>
    where
        K: Accepts<T>,
        V: Decode,
    {
        if !self.seek(key)? {
            return Ok(());
        }
        self.state = CursorState::Ended;
        let mut found = true;
        while found && self.scan.current().0 == self.sought {
            each(decode(self.scan.current().1)?)?;
            found = self.scan.advance()?;
        }
        // This is now where a search for the least greater key would have ended.
        self.sought.push(0);
        self.state = if found { CursorState::Found } else { CursorState::NotFound };
        Ok(())
    }

    /// Moves to a pair at or before the one that is sought.
    #[cold]
    fn restart(&mut self) -> Result<bool> {
        if !self.is_sorted {
            return Err(Error::invalid("only a dataset whose keys are in order can be searched"));
        }
        self.state = CursorState::Ended;
        self.scan.jump(self.scan.locate(&self.sought)?);
        self.scan.advance()
    }

    #[cold]
    fn skip_ahead(&mut self) -> Result<bool> {
        let target = self.scan.locate(&self.sought)?;
        if target > self.scan.locate(self.scan.current().0)? {
            self.scan.jump(target);
        }
        self.scan.advance()
    }
}

impl<K: Decode, V: Decode> Iterator for Cursor<'_, K, V> {
    type Item = Result<(K, V)>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let found = match std::mem::replace(&mut self.state, CursorState::Ended) {
            CursorState::Start | CursorState::Given => self.scan.advance(),
            state => Ok(state == CursorState::Found),
        };
        let pair = |found: bool| {
            if !found {
                return Ok(None);
            }
            let (key, value) = self.scan.current();
            let pair = (decode(key)?, decode(value)?);
            self.state = CursorState::Given;
            Ok(Some(pair))
        };
        found.and_then(pair).transpose()
    }
}
