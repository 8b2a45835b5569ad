//! What a power cut could leave, at each moment of a run.
//!
//! The model promises only what POSIX does. A file's bytes are safe once the file is synced, and a
//! change of name once its directory is. Until then, each may have reached the disk or not.
//! A punched hole is taken to reach it at once.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::sandbox::Tree;
use crate::disk::{Disk, Op, is_pending};
use crate::index::model::Random;
use crate::lock::lock;

type Inode = u64;

struct Node {
    /// Held open, so that it can be read after its removal and its number is not used again.
    file: File,
    /// The path that the virtual file system knows it by.
    path: PathBuf,
    /// How much of the file is safe, if not all of it.
    safe_len: Option<u64>,
    /// A directory's names: now, and at its last sync.
    names: BTreeMap<OsString, Inode>,
    synced_names: BTreeMap<OsString, Inode>,
}

pub(super) struct Power {
    root: PathBuf,
    nodes: BTreeMap<Inode, Node>,
    /// The files that have been written since their last sync, whether or not they have a name yet.
    written: BTreeSet<PathBuf>,
    random: Random,
    /// The operations so far.
    pub moments: usize,
    /// All that a cut could have left so far, in order and each once.
    pub crash_states: Vec<Tree>,
}

impl Power {
    /// Watches `root`, all of which is on the disk now, through the disk that it returns.
    pub fn watch(root: &Path, seed: u64) -> (Disk, Arc<Mutex<Self>>) {
        let (nodes, written, crash_states) = Default::default();
        let mut power = Self {
            root: root.into(),
            nodes,
            written,
            random: Random(seed),
            moments: 0,
            crash_states,
        };
        power.scan(root, root);
        power.nodes.values_mut().for_each(|node| node.synced_names = node.names.clone());
        let power = Arc::new(Mutex::new(power));
        let watcher = Arc::clone(&power);
        let disk = Disk::watched(move |op, path| {
            lock(&watcher).before(op, path);
            Ok(())
        });
        (disk, power)
    }

    /// The least that a cut would leave now.
    pub fn safe(&mut self) -> Tree {
        let root = self.root.clone();
        let root = self.scan(&root, &root).unwrap();
        self.crash_state(root, |_| false)
    }

    fn before(&mut self, op: Op, path: &Path) {
        self.moments += 1;
        match op {
            Op::Open | Op::Read => return,
            Op::Write => {
                for node in self.nodes.values_mut().filter(|node| node.path == path) {
                    node.safe_len = node.safe_len.or(Some(node.file.metadata().unwrap().len()));
                }
                return self.written.extend([path.to_owned()]);
            }
            Op::Create | Op::Sync | Op::Publish | Op::Remove | Op::Punch | Op::Evict => {}
        }
        let policies: [fn(&mut Random) -> bool; _] = [|_| false, |_| true, |it| it.below(2) == 0];
        let root = self.scan(&self.root.clone(), path).unwrap();
        for reached in policies {
            let state = self.crash_state(root, reached);
            if !self.crash_states.contains(&state) {
                self.crash_states.push(state);
            }
        }
        if op == Op::Sync {
            self.written.remove(path);
            for node in self.nodes.values_mut().filter(|node| node.path == path) {
                (node.safe_len, node.synced_names) = (None, node.names.clone());
            }
        }
    }

    /// What a cut would leave below `root`, if `reached` says which of the
    /// unsynced changes of name have reached the disk. Half of each file's unsynced bytes have.
    fn crash_state(&mut self, root: Inode, reached: fn(&mut Random) -> bool) -> Tree {
        let (mut tree, mut waiting) = (Tree::new(), vec![(PathBuf::new(), root)]);
        while let Some((dir, inode)) = waiting.pop() {
            let Node { names, synced_names, .. } = &self.nodes[&inode];
            for name in BTreeSet::from_iter(names.keys().chain(synced_names.keys())) {
                let listing = if reached(&mut self.random) { names } else { synced_names };
                // An output's second name, which it has between two system calls.
                let passing = is_pending(name.to_str().unwrap());
                let Some(&inode) = listing.get(name).filter(|_| !passing) else { continue };
                let bytes = self.nodes[&inode].bytes();
                waiting.extend(bytes.is_none().then(|| (dir.join(name), inode)));
                tree.insert(dir.join(name), bytes);
            }
        }
        tree
    }

    /// Takes note of what is at `path` now, unless another thread has just removed it.
    /// `busy` is the file of the operation at hand.
    fn scan(&mut self, path: &Path, busy: &Path) -> Option<Inode> {
        let file = File::open(path).ok()?;
        let inode = file.metadata().unwrap().ino();
        let name = |entry: fs::DirEntry| Some((entry.file_name(), self.scan(&entry.path(), busy)?));
        let names = fs::read_dir(path).into_iter().flatten().flatten().filter_map(name).collect();
        let path = if is_pending(path.file_name()?.to_str()?) { busy } else { path }.to_owned();
        let (safe_len, empty) = (self.written.contains(&path).then_some(0), BTreeMap::new);
        let node = Node { file, path, safe_len, names: empty(), synced_names: empty() };
        self.nodes.entry(inode).or_insert(node).names = names;
        Some(inode)
    }
}

impl Node {
    /// `None` for a directory.
    fn bytes(&self) -> Option<Vec<u8>> {
        let len = Some(self.file.metadata().unwrap()).filter(fs::Metadata::is_file)?.len();
        let mut bytes = vec![0; self.safe_len.map_or(len, |safe| safe.midpoint(len)) as usize];
        self.file.read_exact_at(&mut bytes, 0).unwrap();
        Some(bytes)
    }
}
