//! `add`, `delete` and `merge` under faults, power cuts and damage.
//!
//! These write over bytes of a file that is in use, so they have a model of their own for what a
//! power cut leaves: each unsynced slot is old, new or torn, and an unsynced tail is there in full,
//! in part, as zeros, or not at all.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use tempfile::TempDir;

use crate::corpus::Corpus;
use crate::disk::{Disk, Op};
use crate::index::format::header::{HEADER_BYTES, SLOT_BYTES, slot_offset};
use crate::index::{Export, Index};
use crate::jobs::add::Adder;
use crate::jobs::change::Writer;
use crate::jobs::delete::Deleter;
use crate::jobs::{index, merge};
use crate::lock::lock;
use crate::mapreduce::{Config, Engine};
use crate::search::Query;
use crate::{Budget, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    /// The first change, which must give the slots a length.
    FirstAdd,
    /// One that replaces documents and merges segments.
    Add,
    AddToFormat1,
    Sync,
    Delete,
    Merge,
    /// Additions and deletions in turn, in one commit.
    Transaction,
}

const CHANGES: [Change; 7] = [
    Change::FirstAdd,
    Change::Add,
    Change::AddToFormat1,
    Change::Sync,
    Change::Delete,
    Change::Merge,
    Change::Transaction,
];

/// A change, the index that it starts from, and what the index says before and after it.
struct Case {
    change: Change,
    has_checkpoint: bool,
    dir: TempDir,
    start: Vec<u8>,
    old: String,
    new: String,
}

impl Case {
    fn new(change: Change) -> Case {
        let dir = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let mut case = Case {
            change,
            has_checkpoint: false,
            dir,
            start: Vec::new(),
            old: String::new(),
            new: String::new(),
        };
        fs::create_dir(case.path("out")).unwrap();
        for (name, ids) in [("a.jsonl", 0..14), ("b.jsonl", 12..15), ("c.jsonl", 13..18)] {
            let line = |id| {
                format!(
                    r#"{{"id":"{id}","text":"w{id} {name}","tag":["t{}","all"],"n":{id}}}"#,
                    id % 3
                )
            };
            fs::write(case.path(name), ids.map(|id| line(id) + "\n").collect::<String>()).unwrap();
        }
        let engine = case.engine(Disk::default());
        if change == Change::AddToFormat1 {
            case.plant(include_bytes!("../../fixtures/v1/whitespace.idx"));
        } else {
            let (keywords, numbers) = (vec!["tag".into()], vec!["n".into()]);
            let options =
                index::Options { keywords, numbers, store_records: true, ..Default::default() };
            let reading = options.reading(Default::default()).unwrap();
            let corpus = Corpus::open(&engine, [case.path("a.jsonl")], &reading).unwrap();
            index::run(&engine, &corpus, &options, case.index()).unwrap();
        }
        if !matches!(change, Change::FirstAdd | Change::AddToFormat1) {
            case.add(&engine, "b.jsonl").unwrap();
        }
        (case.start, case.old) =
            (fs::read(case.index()).unwrap(), contents(&case.index()).unwrap());
        case.run(Disk::default()).unwrap();
        case.new = contents(&case.index()).unwrap();
        assert_ne!(case.old, case.new);
        case
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn index(&self) -> PathBuf {
        self.path("out/index")
    }

    fn plant(&self, bytes: &[u8]) {
        let _ = fs::remove_dir_all(self.path("checkpoint"));
        fs::write(self.index(), bytes).unwrap();
    }

    fn config(&self, disk: Disk) -> Config {
        let mut config = Config::new(Budget::new(24 << 20));
        config.disk = disk;
        config.threads(1).tmp(self.dir.path())
    }

    fn engine(&self, disk: Disk) -> Engine {
        self.config(disk).build().unwrap()
    }

    fn add(&self, engine: &Engine, name: &str) -> Result<()> {
        Adder::open(engine, self.index())?
            .add_files([self.path(name)], &Default::default())
            .map(drop)
    }

    fn run(&self, disk: Disk) -> Result<()> {
        let checkpoint = self.has_checkpoint.then(|| self.path("checkpoint"));
        let engine = &checkpoint.into_iter().fold(self.config(disk), Config::checkpoint).build()?;
        match self.change {
            Change::FirstAdd | Change::AddToFormat1 => self.add(engine, "b.jsonl"),
            Change::Add => self.add(engine, "c.jsonl"),
            Change::Sync => {
                let inputs = ["b.jsonl", "c.jsonl"].map(|name| self.path(name));
                Adder::open(engine, self.index())?.sync(inputs, &Default::default()).map(drop)
            }
            Change::Delete => {
                let mut deleter = Deleter::open(engine, self.index())?;
                assert!(deleter.id("3")? && deleter.id("14")?);
                deleter.commit().map(drop)
            }
            Change::Merge => merge::in_place(engine, self.index()).map(drop),
            Change::Transaction => {
                let (mut writer, options) =
                    (Writer::open(engine, self.index())?, Default::default());
                writer.delete_matching(&Query::values("tag", ["t0"], writer.index())?)?;
                writer = writer.add_files([self.path("c.jsonl")], &options)?;
                assert!(writer.delete_id("17")?);
                writer.add_files([self.path("b.jsonl")], &options)?.commit().map(drop)
            }
        }
    }

    /// Whether the index is the new one; if not, it must be the old. Either way, the next writer
    /// must leave it sound and with no byte to spare, and the change must still be possible.
    #[track_caller]
    fn is_new(&self, when: &str) -> bool {
        let found = contents(&self.index()).expect(when);
        assert!(
            found == self.old || found == self.new,
            "{when}: neither the old index nor the new"
        );
        assert_eq!(fs::read_dir(self.path("out")).unwrap().count(), 1, "{when}");

        let deleter = Deleter::open(&self.engine(Disk::default()), self.index()).expect(when);
        assert_eq!(deleter.commit().expect(when), 0);
        let index = Index::open(self.index()).expect(when);
        index.verify().expect(when);
        assert_eq!(index.info().bytes, self.index().metadata().unwrap().len(), "{when}");
        assert_eq!(contents(&self.index()).expect(when), found, "{when}");
        if found == self.old {
            self.run(Disk::default()).expect(when);
            assert_eq!(contents(&self.index()).expect(when), self.new, "{when}");
        }
        found == self.new
    }
}

/// All that a reader can learn from an index.
fn contents(path: &Path) -> Result<String> {
    let index = Index::open(path)?;
    let info = index.info();
    let mut text = format!("{} in {} segments\n", info.documents, info.segments).into_bytes();
    for field in 0..index.schema().fields.len() {
        index.export_field(field, Export::Postings, None::<&[&str]>, &mut text)?;
    }
    for id in ["3", "13", "17"].into_iter().filter(|_| index.schema().stored) {
        for doc in index.find(id)? {
            index.text(doc?)?.read_to_end(&mut text)?;
        }
    }
    Ok(String::from_utf8(text).unwrap())
}

#[test]
fn each_operation_fails_in_turn() {
    let resumed =
        [Change::Add, Change::Merge].map(|it| Case { has_checkpoint: true, ..Case::new(it) });
    for case in CHANGES.map(Case::new).into_iter().chain(resumed) {
        for nth in 0.. {
            case.plant(&case.start);
            let (count, failed) = (AtomicUsize::new(0), Arc::new(OnceLock::new()));
            let note = Arc::clone(&failed);
            let result = case.run(Disk::watched(move |op, path| {
                if count.fetch_add(1, Relaxed) != nth {
                    return Ok(());
                }
                note.get_or_init(|| (op, path.to_owned()));
                Err(rustix::io::Errno::IO.into())
            }));
            let Some((op, path)) = failed.get() else {
                assert!(
                    nth >= 10 && result.is_ok(),
                    "{:?}: {nth} operations, {result:?}",
                    case.change
                );
                break;
            };
            let when = &format!("{:?}, operation {nth}, {op:?} of {}", case.change, path.display());
            let is_new = case.is_new(when);
            match result {
                // What fails after the commit, or only saves space, is not the change's failure.
                Ok(()) => {
                    assert!(is_new && matches!(op, Op::Write | Op::Sync | Op::Punch), "{when}")
                }
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Io, "{when}: {error}");
                    assert!(
                        !is_new || *path == case.path("out"),
                        "{when}: an error, and the new index"
                    );
                }
            }
        }
    }
}

/// The index file as the disk is sure to have it.
struct Power {
    path: PathBuf,
    inode: u64,
    synced: Vec<u8>,
    /// Whether anything has been written under the index's name since the last sync.
    is_dirty: bool,
    /// What a file that has been renamed over had, until the directory is synced.
    replaced: Option<Vec<u8>>,
    crash_states: BTreeSet<Vec<u8>>,
}

impl Power {
    /// What a cut could leave now.
    fn states(&mut self) -> BTreeSet<Vec<u8>> {
        let (now, inode) = (fs::read(&self.path).unwrap(), self.path.metadata().unwrap().ino());
        if std::mem::replace(&mut self.inode, inode) != inode {
            let safe = now[..if self.is_dirty { HEADER_BYTES } else { now.len() }].to_vec();
            self.replaced = Some(std::mem::replace(&mut self.synced, safe));
        }
        let (old, longer) =
            (&self.synced, if now.len() > self.synced.len() { &now } else { &self.synced });
        let shared = old.len().min(now.len());
        let mut zeros = longer[..shared].to_vec();
        zeros.resize(longer.len(), 0);
        let ends = [shared, shared.midpoint(longer.len()), longer.len()];
        let mut states: Vec<_> =
            ends.map(|end| longer[..end].to_vec()).into_iter().chain([zeros]).collect();
        for start in [0, 1].map(|number| slot_offset(number) as usize) {
            let with_new_bytes = |state: &Vec<u8>, count: usize| {
                let mut state = state.clone();
                state[start..][..SLOT_BYTES].copy_from_slice(&old[start..][..SLOT_BYTES]);
                state[start..][..count].copy_from_slice(&now[start..][..count]);
                state
            };
            states = states
                .iter()
                .flat_map(|it| [0, 5, SLOT_BYTES].map(|count| with_new_bytes(it, count)))
                .collect();
        }
        states.into_iter().chain(self.replaced.clone()).collect()
    }

    fn before(&mut self, op: Op, path: &Path) {
        let states = self.states();
        self.crash_states.extend(states);
        match op {
            Op::Write if path == self.path => self.is_dirty = true,
            Op::Sync if path == self.path => {
                (self.synced, self.is_dirty) = (fs::read(path).unwrap(), false)
            }
            Op::Sync if Some(path) == self.path.parent() => self.replaced = None,
            _ => {}
        }
    }
}

#[test]
fn the_power_goes_at_each_moment() {
    for case in CHANGES.map(Case::new) {
        case.plant(&case.start);
        let power = Arc::new(Mutex::new(Power {
            path: case.index(),
            inode: case.index().metadata().unwrap().ino(),
            synced: case.start.clone(),
            is_dirty: false,
            replaced: None,
            crash_states: BTreeSet::new(),
        }));
        let watcher = Arc::clone(&power);
        let watch = move |op, path: &Path| {
            lock(&watcher).before(op, path);
            Ok(())
        };
        case.run(Disk::watched(watch)).unwrap();

        let mut power = lock(&power);
        let after_success = power.states();
        let mut outcomes = BTreeSet::new();
        for (number, state) in power.crash_states.union(&after_success).enumerate() {
            let when = &format!("{:?}, state {number}, of {} bytes", case.change, state.len());
            case.plant(state);
            let is_new = case.is_new(when);
            assert!(is_new || !after_success.contains(state), "{when}: success came too early");
            outcomes.insert(is_new);
        }
        assert_eq!(outcomes.len(), 2, "{:?}", case.change);
    }
}

#[test]
fn damage_is_noticed_and_never_brings_an_older_state_back() {
    // Two segments, deletions, columns, and an earlier footer.
    let case = Case::new(Change::Delete);
    let bytes = fs::read(case.index()).unwrap();
    assert!(bytes[HEADER_BYTES..].starts_with(&case.start[HEADER_BYTES..]));
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        for (damaged, when) in
            [(&changed[..], format!("byte {at}")), (&bytes[..at], format!("cut at {at}"))]
        {
            case.plant(damaged);
            match contents(&case.index()) {
                Ok(found) => assert_eq!(found, case.new, "{when}"),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Damaged, "{when}: {error}"),
            }
            let error =
                Index::open(case.index()).and_then(|index| index.verify()).expect_err(&when);
            assert!(error.to_string().contains("out/index"), "{when}: {error}");
        }
        // A merge must not give damaged bytes new checksums.
        case.plant(&changed);
        if at % 7 == 0 && merge::in_place(&case.engine(Disk::default()), case.index()).is_ok() {
            let rest = |text: &str| text.split_once('\n').unwrap().1.to_owned();
            assert_eq!(rest(&contents(&case.index()).unwrap()), rest(&case.new), "byte {at}");
        }
    }
}
