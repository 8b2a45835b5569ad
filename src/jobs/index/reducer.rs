//! The records of a segment into fragments of it.

use super::census::Census;
use super::piece::{PieceHeader, PostingsBatch};
use super::tag::Tag;
use super::task::{Purpose, Task};
use super::written::add_count;
use crate::Result;
use crate::codec::varint;
use crate::index::format::bytes::Bytes;
use crate::index::written::Samples;
use crate::index::{Detail, Extent, FieldKind, FragmentWriter};
use crate::jobs::terms::garbled;
use crate::mapreduce::{Key, Output, Reducer, Shuffle, Values, split_chunk};

const CACHED_TASKS: usize = 1024;

pub(super) struct IndexReducer<'a> {
    shuffle: &'a Shuffle,
    task: Task<'a>,
    writer: FragmentWriter,
    batch: Box<PostingsBatch>,
    /// Some tasks and their first documents. A search among all the tasks costs more than a short piece.
    first_docs: Box<[(u64, u32); CACHED_TASKS]>,
}

impl<'a> IndexReducer<'a> {
    pub const MEMORY: usize =
        FragmentWriter::MEMORY + size_of::<PostingsBatch>() + 16 * CACHED_TASKS;

    pub fn new(shuffle: &'a Shuffle, task: Task<'a>) -> Self {
        Self {
            shuffle,
            task,
            writer: FragmentWriter::new(task.schema.detail),
            batch: PostingsBatch::new(task.schema.detail == Detail::Positions),
            first_docs: Box::new([(0, 0); _]),
        }
    }

    fn documents(&mut self, mut entries: &[u8], out: &mut Output<'_>) -> Result<()> {
        let schema = self.task.schema;
        let count = schema.text_fields().len() + schema.stored_parts() + usize::from(schema.stored);
        while let Some(id) = varint::take_bytes(&mut entries) {
            self.writer.document(id, (0..count).map_while(|_| varint::take(&mut entries)), out)?;
        }
        Ok(())
    }

    fn id(&mut self, id: &[u8], values: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        let mut documents = 0;
        while let Some(value) = values.next()? {
            let [task, doc] = numbers(value)?;
            let doc = self.first_doc(task) + doc as u32;
            self.writer.sorted_id(doc, out)?;
            documents += 1;
        }
        if documents > 1 && self.task.purpose != Purpose::Add {
            let place = || format!("id {:?}", String::from_utf8_lossy(id));
            out.tally().warn("documents kept with an id already in use", documents - 1, place);
        }
        Ok(())
    }

    /// The list of a keyword or a number.
    fn value_list(&mut self, values: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        while let Some(value) = values.next()? {
            self.stretch(value, out)?;
        }
        Ok(())
    }

    /// Adds a stretch of documents to the open list, and gives their number.
    #[inline]
    fn stretch(&mut self, value: &[u8], out: &mut Output<'_>) -> Result<u64> {
        let [task, first, count] = numbers(value)?;
        let first = self.first_doc(task) + first as u32;
        // A list may repeat a value.
        if count > 0 && self.writer.last_doc() != Some(first) {
            self.writer.values(first..first + count as u32, out)?;
        }
        Ok(count)
    }

    /// The list of a [source file](crate::index::SourceFile). A stretch of no documents stands for a
    /// record that was skipped, and marks the file as partial. Among the stretches are the extents of
    /// the file's chunks, which are longer than any stretch. If they join up, the term ends in their sum.
    fn source_list(
        &mut self,
        term: &[u8],
        values: &mut Values<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let (mut is_partial, mut extent) = (false, None::<Option<Extent>>);
        while let Some(value) = values.next()? {
            match Extent::read(value) {
                Some(next) => extent = Some(extent.map_or(Some(next), |so_far| so_far?.join(next))),
                None => is_partial |= self.stretch(value, out)? == 0,
            }
        }
        self.writer.add_occurrences((is_partial && self.writer.last_doc().is_some()).into());
        let mut term = term.to_vec();
        extent.flatten().iter().for_each(|extent| extent.write(&mut term));
        Ok(self.writer.end_term(&term, out)?)
    }

    /// The samples and the count of a word as it was written.
    fn word_list(&mut self, values: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        let mut samples = Samples::default();
        while let Some(value) = values.next()? {
            add_count(value, |task| self.shuffle.records_before(task), &mut samples)
                .ok_or_else(garbled)?;
        }
        samples.write(&mut self.writer, out)
    }

    fn text_list(&mut self, values: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        while let Some(value) = values.next()? {
            let piece = PieceHeader::read(value).ok_or_else(garbled)?;
            let doc = self.first_doc(piece.task).wrapping_add(piece.first_doc);
            if self.batch.ends_before(doc) {
                self.write_batch(out)?;
            }
            self.batch.push(piece, doc).ok_or_else(garbled)?;
        }
        self.write_batch(out)
    }

    fn write_batch(&mut self, out: &mut Output<'_>) -> Result<()> {
        let (docs, freqs, norms, gaps) = self.batch.take();
        Ok(self.writer.postings(docs, freqs, norms, gaps, out)?)
    }

    /// The number of a task's first document.
    #[inline]
    fn first_doc(&mut self, task: u64) -> u32 {
        let [split, chunk] = split_chunk(task);
        let cached = &mut self.first_docs[(split + 389 * chunk) as usize % CACHED_TASKS];
        if cached.0 != task {
            *cached = (task, self.shuffle.records_before(task) as u32);
        }
        cached.1
    }
}

impl Reducer for IndexReducer<'_> {
    const INDEPENDENT: bool = true;

    fn reduce(
        &mut self,
        key: Key<'_>,
        values: &mut Values<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        match Tag::split(&key).ok_or_else(garbled)? {
            (Tag::Census, _) => Census::check(self.task, values, out.tally())?,
            (Tag::Text, _) => {
                while let Some(block) = values.next()? {
                    self.writer.text_block(block, out)?;
                }
            }
            (Tag::Documents, _) => {
                while let Some(entries) = values.next()? {
                    self.documents(entries, out)?;
                }
            }
            (Tag::Id, id) => self.id(id, values, out)?,
            (Tag::Field(field), term) => {
                self.writer.start_field(self.task.schema, field);
                match self.task.schema.fields.get(field).map(|field| field.kind) {
                    Some(FieldKind::Text) => self.text_list(values, out)?,
                    _ if field == self.task.schema.written_field() => {
                        self.word_list(values, out)?
                    }
                    None => return self.source_list(term, values, out),
                    _ => self.value_list(values, out)?,
                }
                self.writer.end_term(term, out)?;
            }
        }
        Ok(())
    }

    fn cleanup(&mut self, out: &mut Output<'_>) -> Result<()> {
        Ok(self.writer.flush(out)?)
    }
}

fn numbers<const N: usize>(bytes: &[u8]) -> Result<[u64; N]> {
    Bytes(bytes).varints().ok_or_else(garbled)
}
