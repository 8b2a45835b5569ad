//! Runs: written from any records, and forged together with their checksums.

use std::sync::Arc;

use crate::Result;
use crate::disk::{BlocksWriter, Disk, Scratch, Store};
use crate::sort::{Keys, Merge, Records, Run, RunWriter, Seeker, Splitter};

type Record = (Vec<u8>, Vec<u8>);

/// The first byte chooses between the two, and whether blocks are compressed.
pub fn runs(bytes: &[u8]) {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let scratch = Scratch::new(Disk::default(), &[std::env::temp_dir()], choice & 1 == 1);
    let store = scratch.store(256 << 10).unwrap();
    if choice & 2 == 0 { round_trip(bytes, store) } else { drop(forged(bytes, store)) }
}

/// Runs end at the byte 0xFE, and keys at a line feed.
fn round_trip(bytes: &[u8], store: Arc<Store>) {
    let mut writer = RunWriter::new(store, Keys::default(), 0);
    let (mut runs, mut all) = (Vec::new(), Vec::<Record>::new());
    for (number, run) in bytes.splitn(20, |&byte| byte == 0xFE).enumerate() {
        let mut keys: Vec<_> = run.split(|&byte| byte == b'\n').collect();
        keys.sort_unstable();
        for key in keys {
            let value = vec![number as u8; key.len() % 3];
            assert!(writer.push(key, &value).unwrap());
            all.push((key.to_vec(), value));
        }
        runs.extend(writer.finish().unwrap());
    }
    all.sort_by(|a, b| a.0.cmp(&b.0));
    assert_eq!(merge_in_ranges(&runs).unwrap(), all);
}

/// Runs end at the byte 0xFE, and blocks at 0xFD. A run's first block is its sparse index.
fn forged(bytes: &[u8], store: Arc<Store>) -> Result<Vec<Record>> {
    let (mut writer, mut runs) = (BlocksWriter::ungathered(store), Vec::new());
    for run in bytes.splitn(20, |&byte| byte == 0xFE) {
        let mut blocks = run.split(|&byte| byte == 0xFD);
        let samples = blocks.next().unwrap_or_default();
        blocks.try_for_each(|block| writer.write(&[block]))?;
        let records = writer.finish()?;
        writer.write(&[samples])?;
        runs.push(Run {
            records,
            samples: writer.finish()?,
            weight: run.len() as u64,
            len: 1,
            is_sorted: true,
        });
    }
    merge_in_ranges(&runs)
}

/// Cuts the keys at the first few split points, and merges each range.
pub(crate) fn merge_in_ranges(runs: &[Run]) -> Result<Vec<Record>> {
    let (mut splitter, mut seeker) = (Splitter::new(runs)?, Seeker::new(runs)?);
    let (mut records, mut from) = (Vec::new(), Vec::new());
    for range in 0.. {
        let to = splitter.next()?.filter(|_| range < 8).map(|(_, key)| key.to_vec());
        let mut merge = Merge::range(runs, &seeker.seek(&from)?, (&from, to.as_deref()), None)?;
        while let Some((key, value)) = merge.next()? {
            records.push((key.to_vec(), value.to_vec()));
        }
        let Some(to) = to else { break };
        from = to;
    }
    Ok(records)
}
