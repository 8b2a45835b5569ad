//! Cuts the power at each moment of a run with a checkpoint, and resumes from what is left.

use std::path::Path;

use super::job::JobUnderTest;
use super::power::Power;
use super::sandbox::{CHECKPOINT, Sandbox, Tree};
use crate::disk::Disk;
use crate::index::model::Random;
use crate::lock::lock;
use crate::mapreduce::{Config, Stats};

super::for_each_job!(sweep);

fn sweep(job: JobUnderTest, round: u64) {
    let (sandbox, mut random) = (Sandbox::new(job, round, 5, 20), Random(round));
    let first = watch(
        &sandbox,
        &sandbox.start(),
        |disk| sandbox.checkpointed(sandbox.cramped(disk)),
        "at first",
    );
    let has_shuffle = job != JobUnderTest::Convert;
    assert!(first.stats.merge_passes > 1 || !has_shuffle, "{:?}", first.stats);
    let (mut resumes, mut partly_mapped) = (0, false);
    for (number, state) in first.crash_states.iter().enumerate() {
        let when = &format!("round {round}, crash state {number}, of {:?}", state.keys());
        let Some(Stats { resumed_input_bytes: resumed, input_bytes, .. }) =
            resume(&sandbox, state, &mut random, when)
        else {
            continue;
        };
        resumes += 1;
        partly_mapped |= 0 < resumed && resumed < input_bytes;
        let holds = |entry| state.contains_key(&Path::new(CHECKPOINT).join(entry));
        if holds("0-job.extsort-mr") && holds("0-mapped.extsort-mr") {
            assert_eq!(resumed, input_bytes, "{when}");
        }
        // Now and then the run that resumes is cut too.
        if random.below(12) == 0 {
            let second =
                watch(&sandbox, state, |disk| sandbox.varied(&mut random, disk), when).crash_states;
            for _ in 0..4 {
                let state = &second[random.below(second.len())];
                let when = &format!("{when}, and then of {:?}", state.keys());
                resumes += resume(&sandbox, state, &mut random, when).iter().count();
            }
        }
    }
    assert!(partly_mapped);
    println!("{} moments and {resumes} resumes in {job:?}", first.moments);
}

/// A run that has succeeded, and what a cut could have left of it.
pub(super) struct Watched {
    stats: Stats,
    moments: usize,
    pub crash_states: Vec<Tree>,
}

/// `None` if `state` holds a finished directory of parts, which no job replaces.
fn resume(sandbox: &Sandbox, state: &Tree, random: &mut Random, when: &str) -> Option<Stats> {
    if sandbox.is_new(state, when) && sandbox.job.has_parts() {
        return None;
    }
    sandbox.plant(state);
    let stats = sandbox.run(sandbox.varied(random, Disk::default())).expect(when);
    sandbox.assert_finished(&stats, when);
    Some(stats)
}

pub(super) fn watch(
    sandbox: &Sandbox,
    start: &Tree,
    config: impl FnOnce(Disk) -> Config,
    when: &str,
) -> Watched {
    sandbox.plant(start);
    let (disk, power) = Power::watch(&sandbox.root, sandbox.round);
    let stats = sandbox.run(config(disk)).expect(when);
    sandbox.assert_finished(&stats, when);
    let mut power = lock(&power);
    let safe = power.safe();
    assert!(sandbox.is_new(&safe, when), "{when}: success came before the output was safe");
    assert!(safe.contains_key(Path::new(CHECKPOINT)), "{when}: the checkpoint was never safe");
    let mut crash_states = std::mem::take(&mut power.crash_states);
    crash_states.push(safe);
    Watched { stats, moments: power.moments, crash_states }
}
