//! For tests: a corpus inverted naively in memory, and written through the real writer.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;

use super::format::header::HEADER_BYTES;
use super::format::layout::{PAGE, Section};
use super::format::manifest::Manifest;
use super::written::Samples;
use super::{
    Detail, FileWriter, FragmentWriter, Index, Merge, Schema, SegmentWriter, TextPacker, norm,
};
use crate::analysis::Analyzer;
use crate::disk::{Disk, Scratch};
use crate::{Budget, Result};

/// Seeded random numbers (SplitMix64).
pub(crate) struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % limit
    }

    /// Below `limit`, and most often small.
    pub fn skewed(&mut self, limit: usize) -> usize {
        let bound = 2 << self.below(limit.ilog2() as usize + 1);
        self.below(bound.min(limit))
    }
}

pub(crate) struct Model {
    pub ids: Vec<String>,
    pub texts: Vec<String>,
    pub lengths: Vec<u32>,
    distinct: Vec<u32>,
    /// For each term, its documents and their positions.
    pub lists: BTreeMap<Vec<u8>, BTreeMap<u32, Vec<u32>>>,
    analyzer: Analyzer,
}

impl Model {
    pub fn new(analyzer: Analyzer, documents: impl IntoIterator<Item = (String, String)>) -> Model {
        let (ids, texts): (Vec<_>, Vec<_>) = documents.into_iter().unzip();
        let mut lists = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        let invert = |(doc, text): (u32, &String)| {
            let tally = analyzer.analyze(text.as_bytes(), |token| {
                let list = lists.entry(token.term.to_vec()).or_default();
                list.entry(doc).or_default().push(token.position as u32);
            });
            tally.tokens as u32
        };
        let lengths = (0..).zip(&texts).map(invert).collect();
        let mut distinct = vec![0; texts.len()];
        lists.values().flat_map(BTreeMap::keys).for_each(|&doc| distinct[doc as usize] += 1);
        Model { ids, texts, lengths, distinct, lists, analyzer }
    }

    /// Documents of the words `w0`, `w1`, ..., some empty, with ids out of order and repeated.
    pub fn random(random: &mut Random, documents: usize, words: usize, longest: usize) -> Model {
        let document = |_| {
            let text = (0..random.skewed(longest)).map(|_| format!("w{} ", random.skewed(words)));
            let text = text.collect();
            (format!("d{}", random.below(4 * documents)), text)
        };
        Model::new(Analyzer::Words, (0..documents).map(document))
    }

    pub fn index(&self, detail: Detail) -> Index {
        open(&self.bytes(detail, &mut Random(0))).unwrap()
    }

    /// The file. `cuts` decides where ranges, slices of postings and writes end.
    pub fn bytes(&self, detail: Detail, cuts: &mut Random) -> Vec<u8> {
        let (mut writer, mut fragments) = (FragmentWriter::new(detail), Vec::new());
        self.write_documents(detail, &mut writer, cuts, &mut fragments).unwrap();
        let schema = Schema::nameless(self.analyzer.into(), detail, true);
        self.write_words(&schema, &mut writer, &mut fragments).unwrap();
        self.write_lists(detail, &mut writer, cuts, &mut fragments).unwrap();

        let scratch = Scratch::new(Disk::default(), &[std::env::temp_dir()], false);
        let (budget, mut rest) = (Budget::new(usize::MAX / 2), &fragments[..]);
        let mut file = FileWriter::create(Vec::new(), Manifest::new(schema.clone())).unwrap();
        let written = file.push_segment(|out| {
            let mut segment = SegmentWriter::new(out, &schema, &scratch, &budget)?;
            while let Some(piece) = rest.split_off(..cuts.skewed(5000)) {
                segment.write_all(piece)?;
            }
            segment.write_all(rest)?;
            segment.finish()
        });
        written.and_then(|()| file.finish()).unwrap().0
    }

    /// A document's length in an index of this detail.
    pub fn length(&self, doc: u32, detail: Detail) -> u32 {
        if detail == Detail::Docs {
            self.distinct[doc as usize]
        } else {
            self.lengths[doc as usize]
        }
    }

    fn write_documents(
        &self,
        detail: Detail,
        writer: &mut FragmentWriter,
        cuts: &mut Random,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut packer = TextPacker::new(&Schema::nameless(Analyzer::Words.into(), detail, true))?;
        for text in &self.texts {
            packer.push(text.as_bytes(), |block| Ok(writer.text_block(block, out)?))?;
        }
        packer.flush(|block| Ok(writer.text_block(block, out)?))?;
        for ((id, text), doc) in self.ids.iter().zip(&self.texts).zip(0..) {
            writer.document(
                id.as_bytes(),
                [self.length(doc, detail).into(), text.len() as u64, 0],
                out,
            )?;
            if cuts.below(5000) == 0 {
                writer.flush(out)?;
            }
        }
        let mut sorted: Vec<_> = self.ids.iter().zip(0..).collect();
        sorted.sort();
        Ok(sorted.into_iter().try_for_each(|(_, doc)| writer.sorted_id(doc, out))?)
    }

    fn write_words(
        &self,
        schema: &Schema,
        writer: &mut FragmentWriter,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut words = BTreeMap::<_, Samples>::new();
        for (doc, text) in (0..).zip(&self.texts).filter(|_| schema.has_written_words()) {
            for word in schema.analysis.words(text).into_iter().filter(|it| !it.term.is_empty()) {
                words.entry(word.folded).or_default().push(doc);
            }
        }
        writer.start_field(schema, schema.written_field());
        for (word, samples) in words {
            samples.write(writer, out)?;
            writer.end_term(&word, out)?;
        }
        writer.start_field(schema, 0);
        Ok(())
    }

    fn write_lists(
        &self,
        detail: Detail,
        writer: &mut FragmentWriter,
        cuts: &mut Random,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        for (term, list) in &self.lists {
            let occurrences =
                list.iter().flat_map(|(&doc, at)| at.iter().map(move |&at| (doc, at)));
            let mut occurrences = occurrences.peekable();
            while occurrences.peek().is_some() {
                let piece: Vec<_> = occurrences.by_ref().take(1 + cuts.skewed(2000)).collect();
                let (mut docs, mut freqs, mut norms, mut gaps) = (vec![], vec![], vec![], vec![]);
                for posting in piece.chunk_by(|a, b| a.0 == b.0) {
                    let (doc, first) = posting[0];
                    docs.push(doc);
                    freqs.push(posting.len() as u32);
                    norms.push(norm(self.length(doc, detail)));
                    if detail == Detail::Positions {
                        gaps.push(first);
                        gaps.extend(posting.windows(2).map(|pair| pair[1].1 - pair[0].1));
                    }
                }
                writer.postings(&docs, &freqs, &norms, &gaps, out)?;
            }
            writer.end_term(term, out)?;
            if cuts.below(4) == 0 {
                writer.flush(out)?;
            }
        }
        Ok(writer.flush(out)?)
    }
}

/// Opens these bytes as an index.
pub(crate) fn open(bytes: &[u8]) -> Result<Index> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytes)?;
    Index::open(file.path())
}

/// Makes the checksums of `forged` right, so that only its contents can give it away. It is `sound`
/// with some bytes changed.
pub(crate) fn seal(forged: &mut [u8], sound: &Index) {
    let put = |file: &mut [u8], at: usize, covered: Range<usize>| {
        let checksum = crc32fast::hash(&file[covered]);
        file[at..at + 4].copy_from_slice(&checksum.to_le_bytes());
    };
    for entry in sound.segments().iter().map(|segment| segment.entry()) {
        let (start, end) = (entry.offset as usize, (entry.offset + entry.meta.bytes()) as usize);
        let checksums = end - entry.meta.section_bytes[Section::Checksums as usize] as usize;
        for (at, page) in (checksums..end).step_by(4).zip((start..).step_by(PAGE)) {
            put(forged, at, page..checksums.min(page + PAGE));
        }
    }
    let end = forged.len();
    let footer = end - sound.info().sections().find(|it| it.0 == "footer").unwrap().1 as usize;
    for entry in sound.segments().iter().map(|segment| segment.entry()) {
        let Some(deletions) = entry.deletions else { continue };
        let start = deletions.offset as usize;
        if let Some(at) = memchr::memmem::find(&forged[footer..], &deletions.checksum.to_le_bytes())
        {
            put(forged, footer + at, start..start + entry.deletions_bytes() as usize);
        }
    }
    if sound.info().format_version > 1 {
        put(forged, end - 12, HEADER_BYTES..footer);
    }
    put(forged, end - 4, footer..end - 4);
}

/// All the segments of an index as one file of one segment, from parts of about `part_bytes`.
pub(crate) fn merged(index: &Index, part_bytes: u64) -> Result<Vec<u8>> {
    let scratch = Scratch::new(Disk::default(), &[std::env::temp_dir()], false);
    let (merge, budget) = (Merge::new(index.segments(), part_bytes)?, Budget::new(4 << 20));
    let mut file = FileWriter::create(Vec::new(), Manifest::new(index.schema().clone()))?;
    file.push_segment(|out| {
        let mut segment = SegmentWriter::new(out, index.schema(), &scratch, &budget)?;
        (0..merge.weights().len()).try_for_each(|part| merge.write(part, &mut segment))?;
        segment.finish()
    })?;
    Ok(file.finish()?.0)
}
