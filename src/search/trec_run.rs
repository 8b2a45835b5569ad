//! The lines of a TREC run.

use std::io::Write;

use super::collectors::Hit;
use crate::{Error, Result};

/// The last column of a run.
const TAG: &[u8] = b" extsort-mr\n";

/// The most bytes of a line beside its two ids.
pub(super) const LINE_BYTES: usize = 64;

/// Writes `qid Q0 id rank score tag` for each hit. If `remove_query`, one with the id `qid` is left out.
pub(super) fn write_hits(
    qid: &str,
    hits: &[Hit],
    remove_query: bool,
    out: &mut impl Write,
) -> Result<()> {
    let scored = hits.iter().zip(untie(hits.iter().map(|hit| hit.score)));
    let kept = scored.filter(|(hit, _)| !remove_query || hit.id != qid.as_bytes());
    let mut digits = itoa::Buffer::new();
    for (rank, (hit, score)) in (1u32..).zip(kept) {
        let id = String::from_utf8_lossy(&hit.id);
        if id.is_empty() || id.contains(|c: char| c.is_whitespace() || c.is_control()) {
            let why =
                format!("the id {id:?} cannot be a column of a run, which white space divides");
            return Err(Error::invalid(why).hint("index the corpus with other ids"));
        }
        for column in [qid.as_bytes(), b"Q0", &hit.id, digits.format(rank).as_bytes()] {
            out.write_all(column)?;
            out.write_all(b" ")?;
        }
        // Six places by integer arithmetic, since formatting a float would outweigh the search.
        let millionths = (f64::from(score.abs()) * 1e6).round() as u64;
        out.write_all(if score < 0.0 { b"-" } else { b"" })?;
        out.write_all(digits.format(millionths / 1_000_000).as_bytes())?;
        out.write_all(b".")?;
        out.write_all(&digits.format(1_000_000 + millionths % 1_000_000).as_bytes()[1..])?;
        out.write_all(TAG)?;
    }
    Ok(())
}

/// Rounds scores to four places and steps near ties down, as Anserini does, because trec_eval
/// sorts by score and ignores the ranks.
fn untie(scores: impl Iterator<Item = f32>) -> impl Iterator<Item = f32> {
    scores.scan((f32::INFINITY, 0u32), |(previous, ties), score| {
        let rounded = ((f64::from(score) * 1e4).round() / 1e4) as f32;
        *ties = if *previous - rounded > 1e-4 { 0 } else { *ties + 1 };
        *previous = rounded - 1e-6 * *ties as f32;
        Some(*previous)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_round_to_the_nearest_and_ties_step_down() {
        // Times 10,000 in 32 bits, the first would land on a half and be rounded up.
        let scores = [14.283_549_f32, 2.00004, 2.0, 2.0, 0.0, 0.0];
        let hits = scores.map(|score| Hit { doc: 0, id: b"d".into(), score });
        let mut lines = Vec::new();
        write_hits("q", &hits, false, &mut lines).unwrap();
        let lines = String::from_utf8(lines).unwrap();
        let printed: Vec<_> = lines.lines().filter_map(|line| line.split(' ').nth(4)).collect();
        let expected = ["14.283500", "2.000000", "1.999999", "1.999998", "0.000000", "-0.000001"];
        assert_eq!(printed, expected);
    }
}
