//! What an index holds of one file, and how much of that the file still has.
//!
//! A file of lines that grows from sync to sync has a list of documents for each time, whose term has the
//! [`Extent`] that was read. The *chain* is the lists whose extents follow each other from the file's start.

use crate::corpus::InputFile;
use crate::index::segment::Term;
use crate::index::{Extent, Index};
use crate::io::CHUNK_BYTES;
use crate::mapreduce::Engine;
use crate::{Reservation, Result};

use super::doc_set::for_each_live;

/// The lists of one file that have a live document.
pub(super) struct Versions<'a> {
    /// In the order of their extents, and the newest first among those that start together.
    all: Vec<Version<'a>>,
    _memory: Reservation,
}

struct Version<'a> {
    list: Term<'a>,
    stamp: u64,
    extent: Option<Extent>,
    has_made_up_ids: bool,
    is_unfinished: bool,
    /// Whether none of its documents has been deleted, replaced or skipped.
    is_whole: bool,
    is_in_chain: bool,
}

impl<'a> Versions<'a> {
    /// Looks up the file with these `names`, which is now read as [`Extent::reading`] says.
    pub fn find(engine: &Engine, index: &'a Index, names: &[&[u8]], reading: u64) -> Result<Self> {
        let (mut all, mut memory) =
            (Vec::new(), engine.budget().reserve("the versions of a file", 0)?);
        index.sources_named(0..index.segments().len(), names, |source, list| {
            let live = count_live(&list)?;
            if live > 0 {
                // The vector grows by doubling, and sorting it takes a copy.
                memory.resize(3 * all.len() * size_of::<Version>())?;
                all.push(Version {
                    list,
                    stamp: source.stamp,
                    extent: source.extent,
                    has_made_up_ids: source.has_made_up_ids,
                    is_unfinished: source.is_unfinished,
                    is_whole: live == list.cf(),
                    is_in_chain: false,
                });
            }
            Ok(())
        })?;
        all.reverse();
        all.sort_by_key(|version| version.extent.map(|extent| extent.start));
        let mut end = 0;
        for version in all.iter_mut().filter(|version| version.is_whole) {
            if let Some(extent) =
                version.extent.filter(|it| (it.start, it.reading) == (end, reading))
            {
                (version.is_in_chain, end) = (true, extent.end);
            }
        }
        Ok(Self { all, _memory: memory })
    }

    /// The lists that a new reading of the file replaces, whatever its ids are.
    pub fn made_up(&self) -> impl Iterator<Item = &Term<'a>> {
        self.all.iter().filter(|version| version.has_made_up_ids).map(|version| &version.list)
    }

    /// The lists with all the documents of the file, if it has not been written to since it was
    /// last read. `stamp` is its stamp now.
    pub fn unchanged(
        &self,
        file: &InputFile,
        stamp: u64,
    ) -> Option<impl Iterator<Item = &Term<'a>>> {
        let (mut kinds, mut has_chain) = (Vec::new(), false);
        for version in self.all.iter().filter(|version| version.stamp == stamp) {
            // Without extents, a second list of one kind means that the file was read in parts or twice.
            let kind = (version.has_made_up_ids, version.is_unfinished);
            match version.extent {
                Some(_) if version.is_in_chain => has_chain = true,
                None if version.is_whole && !kinds.contains(&kind) => kinds.push(kind),
                _ => return None,
            }
        }
        let is_complete = match self.chain().last() {
            Some((version, extent)) if has_chain => {
                version.stamp == stamp && Some(extent.end) == file.size
            }
            _ => !kinds.is_empty(),
        };
        let is_current = move |it: &&Version| it.stamp == stamp || (has_chain && it.is_in_chain);
        is_complete.then(|| self.all.iter().filter(is_current).map(|version| &version.list))
    }

    /// Compares the chain with the file, hands out each list up to the first whose lines have changed,
    /// and gives the offset of the lines after those.
    pub fn verify_start(
        &self,
        engine: &Engine,
        file: &InputFile,
        mut keep: impl FnMut(&Term) -> Result<()>,
    ) -> Result<u64> {
        // A list without an extent may have documents from anywhere in the file.
        if self.chain().next().is_none() || self.all.iter().any(|version| version.extent.is_none())
        {
            return Ok(0);
        }
        let _memory = engine.budget().reserve("the start of a file", CHUNK_BYTES)?;
        let (size, opened) = (file.size.unwrap_or(0), engine.disk().open(file.path)?);
        let (mut buffer, mut verified) = (vec![0; size.min(CHUNK_BYTES as u64) as usize], 0);
        for (version, Extent { start, end, checksum, .. }) in self.chain() {
            if end > size || (version.is_unfinished && end < size) {
                break;
            }
            let mut found = crc32fast::Hasher::new();
            for offset in (start..end).step_by(CHUNK_BYTES) {
                let piece = &mut buffer[..(end - offset).min(CHUNK_BYTES as u64) as usize];
                engine.check_cancelled()?;
                opened.read_exact_at(piece, offset)?;
                found.update(piece);
            }
            if found.finalize() != checksum {
                break;
            }
            keep(&version.list)?;
            verified = end;
        }
        Ok(verified)
    }

    fn chain(&self) -> impl Iterator<Item = (&Version<'a>, Extent)> {
        self.all.iter().filter(|it| it.is_in_chain).filter_map(|it| Some((it, it.extent?)))
    }
}

fn count_live(list: &Term) -> Result<u64> {
    if list.field.segment.entry().deleted() == 0 {
        return Ok(list.df().into());
    }
    let mut live = 0;
    for_each_live(list, |_| {
        live += 1;
        Ok(())
    })?;
    Ok(live)
}
