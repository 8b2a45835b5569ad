//! What the jobs that gather terms in their mappers share.

mod counting_sort;
mod counts;
mod numbers;
mod recent;
mod reports;
mod slot;
mod sorted;
mod table;
#[cfg(test)]
mod tests;
mod words;

pub(super) use counting_sort::{scatter, to_cursors};
pub(super) use counts::TermCounts;
pub(super) use numbers::{MARK, TermNumbers};
pub(super) use reports::{garbled, place, report_dropped};
pub(super) use sorted::SortedTerms;
pub(super) use table::{BATCH, NEARLY_FULL, TermTable};
pub(super) use words::Words;
