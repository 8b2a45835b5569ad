//! One record at a time with its keys, for `-c` and `-m`, which stream and never sort.

use std::cmp::Ordering;

use super::input::Records;
use super::order::{KeyEncoder, Order};
use crate::{Budget, Error, Reservation, Result};

/// A record that can be compared, in memory that the budget knows of.
pub(super) struct Line<'a> {
    pub record: Vec<u8>,
    /// The line of its file that it starts on.
    pub number: u64,
    order: &'a Order,
    encoder: KeyEncoder<'a>,
    record_memory: Reservation,
    keys_memory: Reservation,
}

/// How [`Line::read`] went.
pub(super) enum Outcome {
    Read,
    End,
    /// The budget refused, with this much of the record read: the whole of it or only its start.
    NoRoom {
        refusal: Error,
        whole: bool,
    },
}

impl<'a> Line<'a> {
    pub fn new(order: &'a Order, budget: &Budget) -> Result<Self> {
        Ok(Self {
            record: Vec::new(),
            number: 0,
            order,
            encoder: KeyEncoder::new(order),
            record_memory: budget.reserve("a record", 0)?,
            keys_memory: budget.reserve("a record's keys", 0)?,
        })
    }

    /// Becomes the next record of `reader`.
    #[inline]
    pub fn read(&mut self, reader: &mut Records) -> Result<Outcome> {
        let (memory, mut refused) = (&mut self.record_memory, false);
        let admit = |more| memory.resize(memory.bytes() + more).inspect_err(|_| refused = true);
        self.number = match reader.read(&mut self.record, admit) {
            Err(refusal) if refused => return Ok(Outcome::NoRoom { refusal, whole: false }),
            Ok(None) => return Ok(Outcome::End),
            Ok(Some(number)) => number,
            Err(error) => return Err(error),
        };
        let needed = self.order.keys_memory(&self.record);
        if needed > self.keys_memory.bytes()
            && let Err(refusal) = self.keys_memory.resize(needed)
        {
            return Ok(Outcome::NoRoom { refusal, whole: true });
        }
        self.encoder.encode_keys(&self.record);
        Ok(Outcome::Read)
    }

    #[inline]
    pub fn compare(&self, other: &Self) -> Ordering {
        self.encoder.compare(&self.record, &other.encoder, &other.record)
    }
}
