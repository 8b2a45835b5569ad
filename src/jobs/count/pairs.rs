//! Counts the pairs of neighbours in a stretch.
//!
//! Each word is listed under the word after it, and then, in that order, the other way round: a
//! sparse matrix, transposed twice. So nothing looks back at the text. Cursors go by the words'
//! numbers, which keep those of the common words together in the cache.

use super::order::{AHEAD, BREAK, Sorting};
use super::run::GramRun;
use crate::Result;
use crate::jobs::terms::{MARK, scatter, to_cursors};

#[inline(never)]
pub(super) fn write(sorting: Sorting<'_>, run: &mut GramRun) -> Result<()> {
    let Sorting { terms, words, spaced, lists, by_term: [firsts, seconds] } = sorting;
    let spare = &mut lists[..words.len()];
    seconds.fill(0);
    words.iter().for_each(|&word| seconds[word as usize] += 1);
    firsts.copy_from_slice(seconds);
    to_cursors(seconds, terms.iter(firsts.as_ptr()).map(|(_, number)| number));
    to_cursors(firsts, spaced.iter().map(|&rank| terms.get(rank as usize).1));

    // The first word is a break, so it does no harm that it follows the last.
    let mut before = words[words.len() - 1];
    let preceded = |at: usize| [words[at], std::mem::replace(&mut before, words[at])];
    scatter((0..words.len()).map(preceded), seconds, spare);
    mark_lists(spare, seconds);
    let mut rank = 0;
    let followed = |at: usize| {
        rank += spare[at] / MARK;
        [spare[at] % MARK, rank]
    };
    scatter((0..words.len()).map(followed), firsts, words);
    mark_lists(words, firsts);
    write_lists(&words[firsts[BREAK as usize] as usize..], &spaced[1..], spare, run)
}

/// Marks the first item of each list but the first. Every word occurs, so no list is empty.
fn mark_lists(items: &mut [u32], ends: &[u32]) {
    for &end in ends {
        items.get_mut(end as usize).into_iter().for_each(|item| *item |= MARK);
    }
}

/// Writes the marked lists of ranks that follow each of the ranks `firsts`.
fn write_lists(lists: &[u32], firsts: &[u32], starts: &mut [u32], run: &mut GramRun) -> Result<()> {
    // Whether a pair repeats is anyone's guess, so the distinct ones are found without a branch.
    let (mut len, mut before) = (0, 0);
    for (at, &second) in (0..).zip(lists) {
        starts[len] = at;
        len += usize::from(second != std::mem::replace(&mut before, second % MARK));
    }
    starts[len] = lists.len() as u32;
    let (starts, mut first) = (&starts[..=len], 0);
    for at in 0..len {
        if at + AHEAD < len {
            run.prefetch(lists[starts[at + AHEAD] as usize] % MARK);
        }
        let second = lists[starts[at] as usize];
        if second >= MARK {
            run.set_word(0, firsts[first]);
            first += 1;
        }
        if second % MARK != BREAK {
            run.set_word(1, second % MARK);
            run.push(starts[at + 1] - starts[at])?;
        }
    }
    Ok(())
}
