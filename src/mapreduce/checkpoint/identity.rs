//! Whether a checkpoint belongs to the job that is running.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use super::directory::{Checkpoint, Role};
use crate::codec::varint;
use crate::disk::START_OVER;
use crate::mapreduce::Fingerprint;
use crate::{Error, Result};

/// Raised whenever runs, entries or chunks change, even within a version.
const FORMAT: u32 = 9;

impl Checkpoint {
    /// Records the stage that starts at `step`, or checks it against the record.
    pub fn check_job(&self, step: u32, job: &Fingerprint) -> Result<()> {
        let version = env!("CARGO_PKG_VERSION");
        let place = if self.role.is_some() { "a cluster" } else { "one machine" };
        let now =
            format!("extsort-mr: {version}, format {FORMAT}\nruns on: {place}\n{}", job.text());
        // Every version starts this entry with the length of the text and the text.
        let then: Vec<u8> = self.find_or(&format!("{step}-job"), |_| {
            self.check_leader()?;
            let mut bytes = Vec::new();
            varint::push_bytes(&mut bytes, now.as_bytes());
            if let Some(Role::Planner { task_bytes }) = self.role {
                varint::push(&mut bytes, task_bytes.max(1));
                varint::push(&mut bytes, RandomState::new().hash_one(SystemTime::now()));
            }
            Ok(bytes)
        })?;
        let mut rest = &then[..];
        let then = String::from_utf8_lossy(varint::take_bytes(&mut rest).unwrap_or_default());
        let planned = varint::take(&mut rest).zip(varint::take(&mut rest));
        if then == now {
            self.planned.get_or_init(|| planned);
            self.seal_with(step, &now);
            return Ok(());
        }
        let (dir, difference) = (self.dir().display(), difference(&then, &now));
        let message = format!("the checkpoint in {dir} is of another job: {difference}");
        Err(Error::invalid(message).hint(format_args!("run the same command, or {START_OVER}")))
    }
}

/// The first fact that is not the same in both.
fn difference(then: &str, now: &str) -> String {
    fn missing<'a>(facts: &'a str, from: &str) -> Option<(&'a str, &'a str)> {
        let from: HashSet<_> = from.lines().collect();
        facts.lines().find(|fact| !from.contains(fact))?.split_once(": ")
    }
    match (missing(then, now), missing(now, then)) {
        (Some((name, was)), Some((same, is))) if name == same => {
            format!("{name} was ({was}) and is now ({is})")
        }
        (Some((name, was)), _) => format!("it has {name} ({was}), and this one does not"),
        (_, Some((name, is))) => format!("this one has {name} ({is}), and it does not"),
        (None, None) => "its inputs came in another order".into(),
    }
}
