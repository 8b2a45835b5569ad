//! The promises under faults: each file operation fails in turn, the power goes at each moment, and
//! each byte is changed or cut.
//!
//! By default there is one round, on one thread, so that a failure repeats. `scripts/sweep` runs
//! further rounds, with other inputs and several threads.

mod changes;
mod cluster;
mod crashes;
mod damage;
mod faults;
mod job;
mod large;
mod power;
mod sandbox;
mod trickle;

/// The rounds to run. Each one's number is its seed.
fn rounds() -> std::ops::Range<u64> {
    0..std::env::var("SWEEP_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

/// Makes a test of `$sweep` for each job.
macro_rules! for_each_job {
    ($sweep:ident) => {
        $crate::sweeps::for_each_job!(
            $sweep: index Index, index_into_parts IndexParts, sort Sort, sort_into_parts SortParts,
            count Count, cooccur Cooccur, streams Streams, sort_by SortBy, shuffle Shuffle,
            convert Convert, dedup Dedup,
            dedup_spans Spans, dedup_lines Lines, substrings Substrings
        );
    };
    ($sweep:ident: $($test:ident $job:ident),*) => {$(
        #[test]
        fn $test() {
            let job = $crate::sweeps::job::JobUnderTest::$job;
            $crate::sweeps::rounds().for_each(|round| $sweep(job, round));
        }
    )*};
}
use for_each_job;
