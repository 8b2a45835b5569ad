//! Counts the n-grams of three words or more in a stretch, by sorting the places where they start.

use super::order::{AHEAD, BREAK, Sorting};
use super::run::GramRun;
use super::slice::KeySlice;
use crate::Result;
use crate::jobs::terms::{SortedTerms, scatter, to_cursors};
use crate::platform::prefetch;

/// Writes the n-grams of `slice`, and cuts it where the run outgrows `credit`, if that is given.
pub(super) fn write(
    sorting: Sorting<'_>,
    n: usize,
    slice: &KeySlice,
    credit: Option<i64>,
    run: &mut GramRun,
) -> Result<()> {
    let Sorting { terms, words, spaced, lists, by_term: [first, second] } = sorting;
    words.iter_mut().for_each(|word| *word = first[*word as usize]);
    mark_slice(slice, terms, spaced, first);
    let (starts, spare) = lists.split_at_mut(words.len());
    let (len, all) = find_starts(words, n, first, starts);
    let lists = [&mut starts[..len], &mut spare[..len]];
    let starts = sort_starts((words, n), spaced, lists, [first, second]);
    write_grams((words, n), starts, run, |written, run, word| {
        written > all / KeySlice::LEAST_PART
            && credit.is_some_and(|credit| run.bytes as i64 > credit)
            && slice.cut(&[terms.get(word).0, b" "].concat())
    })
}

/// Gives each rank a 1 if the n-grams that start with it are in the slice.
fn mark_slice(slice: &KeySlice, terms: &SortedTerms<'_>, spaced: &[u32], marks: &mut [u32]) {
    // The break comes first, whatever the others start with.
    let spaced = &spaced[1..];
    let place = |key: &[u8]| {
        spaced.partition_point(|&rank| terms.get(rank as usize).0.iter().chain(b" ").lt(key))
    };
    let inside = place(&slice.from)..slice.end().map_or(spaced.len(), |end| place(&end));
    marks.fill(0);
    spaced[inside].iter().for_each(|&rank| marks[rank as usize] = 1);
}

/// Lists where the n-grams with a marked first word start. Returns their number, and that of all.
fn find_starts(words: &[u32], n: usize, marks: &[u32], starts: &mut [u32]) -> (usize, usize) {
    let (mut len, mut all, mut unbroken) = (0, 0, 0);
    for (start, &word) in words.iter().enumerate().rev() {
        unbroken = if word == BREAK { 0 } else { unbroken + 1 };
        starts[len] = start as u32;
        len += usize::from(unbroken >= n) & marks[word as usize] as usize;
        all += usize::from(unbroken >= n);
    }
    (len, all)
}

/// Sorts the places in `starts` by the `n` words that start at each, and returns them.
#[inline(never)]
fn sort_starts<'a>(
    (words, n): (&[u32], usize),
    spaced: &[u32],
    [mut starts, mut spare]: [&'a mut [u32]; 2],
    [mut cursors, mut counts]: [&mut [u32]; 2],
) -> &'a [u32] {
    cursors.fill(0);
    starts.iter().for_each(|&start| cursors[words[start as usize + n - 1] as usize] += 1);
    to_cursors(cursors, 0..spaced.len() as u32);
    for word in (0..n).rev() {
        counts.fill(0);
        let item = |at: usize| {
            if let Some(&later) = starts.get(at + AHEAD) {
                prefetch(words.as_ptr().wrapping_add(later as usize + word));
            }
            // The word before is in the same cache line, and the next pass needs its count.
            let place = starts[at] as usize + word;
            counts[words[place - 1] as usize] += 1;
            [words[place], starts[at]]
        };
        scatter((0..starts.len()).map(item), cursors, spare);
        to_cursors(counts, spaced.iter().copied());
        (starts, spare, cursors, counts) = (spare, starts, counts, cursors);
    }
    starts
}

/// Writes the n-grams at the sorted `starts`. Before each new first word it asks whether to `stop`,
/// given how many it has written.
#[inline(never)]
fn write_grams(
    (words, n): (&[u32], usize),
    starts: &[u32],
    run: &mut GramRun,
    stop: impl Fn(usize, &GramRun, usize) -> bool,
) -> Result<()> {
    let gram = |at: usize| starts.get(at).map(|&start| &words[start as usize..][..n]);
    let (mut last, mut count): (&[u32], _) = (&[], 0);
    for at in 0..starts.len() {
        if let (Some(far), Some(near)) = (gram(at + AHEAD), gram(at + AHEAD / 2)) {
            [0, n - 1].into_iter().for_each(|word| prefetch(&far[word]));
            near[1..].iter().for_each(|&word| run.prefetch(word));
        }
        let gram = gram(at).unwrap_or_default();
        let shared = gram.iter().zip(last).take_while(|(a, b)| a == b).count();
        if shared < n {
            if count > 0 {
                run.push(count)?;
            }
            if shared == 0 && stop(at, run, gram[0] as usize) {
                return Ok(());
            }
            (shared..n).for_each(|word| run.set_word(word, gram[word]));
            (last, count) = (gram, 0);
        }
        count += 1;
    }
    if count > 0 { run.push(count) } else { Ok(()) }
}
