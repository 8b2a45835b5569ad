//! The postings of the hidden field that says which file each document came from.

use std::path::PathBuf;

use memchr::memrchr;

use super::sources::Sources;
use super::tag::Tag;
use super::task::{Purpose, Task};
use super::values::emit_documents;
use crate::Result;
use crate::index::{Extent, SourceFile};
use crate::io::{InputFile, ReadSettings};
use crate::mapreduce::{Emitter, Record};

/// Emits one record for each stretch of a task's documents that come from one file.
pub(super) struct SourceRuns {
    sources: Sources,
    tag: Tag,
    /// A new index of one named file keeps no more of it than its ids need. Its bytes then do not
    /// depend on when the file was written or, if it has ids, on what it is called.
    is_anonymous: bool,
    open: Option<Stretch>,
    /// The file and the offset of the last line that was seen to have no line feed.
    unfinished: Option<(PathBuf, u64)>,
}

/// The documents so far that have the same term.
struct Stretch {
    file: PathBuf,
    has_made_up_ids: bool,
    is_unfinished: bool,
    first: u32,
    /// `None` for a pipe with ids, of which nothing is kept.
    key: Option<Vec<u8>>,
}

impl SourceRuns {
    pub fn new(task: Task, input: &ReadSettings) -> Self {
        Self {
            sources: Sources::new(task.home, input),
            tag: Tag::Field(task.schema.source_field()),
            is_anonymous: task.purpose == Purpose::Build && input.is_one_file,
            open: None,
            unfinished: None,
        }
    }

    #[inline]
    pub fn note(&mut self, doc: u32, record: &Record, out: &mut Emitter) -> Result<()> {
        let has_made_up_ids = record.id_is_made_up();
        let file = if self.is_anonymous && !has_made_up_ids { None } else { record.source() };
        let is_unfinished =
            self.unfinished.as_ref().zip(file).is_some_and(|((path, offset), file)| {
                *offset == record.offset && path == file.path
            });
        let open = self
            .open
            .as_ref()
            .map(|it| (it.file.as_os_str(), it.has_made_up_ids, it.is_unfinished));
        if open == file.map(|file| (file.path.as_os_str(), has_made_up_ids, is_unfinished)) {
            return Ok(());
        }
        self.close(doc, out)?;
        if let Some(file) = file {
            let key = self.key(&file, has_made_up_ids, is_unfinished)?;
            self.open = Some(Stretch {
                file: file.path.into(),
                has_made_up_ids,
                is_unfinished,
                first: doc,
                key,
            });
        }
        Ok(())
    }

    /// Emits the [`Extent`] of the next `lines` of a file, which start at `offset`.
    pub fn note_lines(
        &mut self,
        file: &InputFile,
        offset: u64,
        lines: &[u8],
        out: &mut Emitter,
    ) -> Result<()> {
        if self.is_anonymous && !file.lacks_ids {
            return Ok(());
        }
        let (ended, rest) = lines.split_at(memrchr(b'\n', lines).map_or(0, |at| at + 1));
        let parts = [(offset, ended, false), (offset + ended.len() as u64, rest, true)];
        for (start, bytes, is_unfinished) in parts.into_iter().filter(|part| !part.1.is_empty()) {
            let Some(key) = self.key(file, file.lacks_ids, is_unfinished)? else { continue };
            if is_unfinished {
                self.unfinished = Some((file.path.into(), start));
            }
            let (end, reading, mut value) =
                (start + bytes.len() as u64, self.sources.reading(file), Vec::new());
            Extent { start, end, reading, checksum: crc32fast::hash(bytes) }.write(&mut value);
            out.emit(&key[..], &value[..])?;
        }
        Ok(())
    }

    /// Marks `file` as partial, so that a sync under a larger cap reads it again.
    pub fn note_skipped(&mut self, file: &InputFile, out: &mut Emitter) -> Result<()> {
        for has_made_up_ids in [false, true] {
            self.key(file, has_made_up_ids, false)?
                .iter()
                .try_for_each(|key| emit_documents(key, 0, 0, out))?;
        }
        Ok(())
    }

    /// Ends the open stretch before the document `end`.
    pub fn close(&mut self, end: u32, out: &mut Emitter) -> Result<()> {
        match self.open.take() {
            Some(Stretch { first, key: Some(key), .. }) => {
                emit_documents(&key, first, end - first, out)
            }
            _ => Ok(()),
        }
    }

    fn key(
        &mut self,
        file: &InputFile,
        has_made_up_ids: bool,
        is_unfinished: bool,
    ) -> Result<Option<Vec<u8>>> {
        let stamp =
            if self.is_anonymous { SourceFile::UNSTAMPED } else { self.sources.stamp(file) };
        let source = match self.sources.names(file)? {
            Some([name, _]) => {
                SourceFile { name, has_made_up_ids, is_unfinished, stamp, extent: None }
            }
            None if has_made_up_ids => SourceFile::PIPE,
            None => return Ok(None),
        };
        let mut key = vec![self.tag.byte()];
        source.write(&mut key);
        Ok(Some(key))
    }
}
