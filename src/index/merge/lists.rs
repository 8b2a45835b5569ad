//! Each term's lists, joined. They are decoded and packed again a block at a time.

use std::io::Write;
use std::ops::Bound::{Excluded, Included, Unbounded};

use super::inputs::{Cut, Input};
use crate::Result;
use crate::index::format::BLOCK;
use crate::index::format::layout::Section;
use crate::index::schema::Detail;
use crate::index::segment::{END, GapBuffer, Term};
use crate::index::terms::MergedTerms;
use crate::index::write::FragmentWriter;
use crate::index::written::Samples;

pub(super) fn write_terms(
    inputs: &[Input],
    field: usize,
    cut: &Cut,
    writer: &mut FragmentWriter,
    out: &mut dyn Write,
) -> Result<()> {
    let (schema, reader) = (inputs[0].segment.schema(), inputs[cut.segment].segment.field(field));
    let [from, to] = cut.keys(reader.statistics().terms, |ordinal| {
        Ok(reader
            .terms_in(ordinal..ordinal + 1)?
            .next_term()?
            .map_or(Vec::new(), |(text, _)| text.to_vec()))
    })?;
    let bounds =
        (from.as_deref().map_or(Unbounded, Included), to.as_deref().map_or(Unbounded, Excluded));
    let readers = inputs.iter().map(|input| input.segment.field(field));
    let mut terms =
        MergedTerms::new(readers.map(|reader| reader.terms_in(reader.ordinals(bounds)?)))?;

    writer.start_field(schema, field);
    let (is_text, mut block) = (schema.text_fields().contains(&field), Block::new());
    let mut last = None;
    while let Some((text, parts)) = terms.next_term()? {
        let is_repeated =
            !parts.is_sorted_by(|a, b| a.field.segment.base() < b.field.segment.base());
        if last.as_deref() >= Some(text) || is_repeated {
            return Err(parts[0].field.segment.malformed(Section::Dictionary));
        }
        text.clone_into(last.get_or_insert_default());
        if field == schema.written_field() {
            let mut samples = Samples::default();
            for part in parts {
                let input = Input::of(inputs, part);
                samples.push_live(text, part, |doc| input.renumber(doc))?;
            }
            samples.write(writer, out)?;
            writer.end_term(text, out)?;
            continue;
        }
        let mut live_parts = 0;
        // Only a list of several blocks has impacts, and norms serve nothing else here.
        block.needs_norms = parts.iter().map(|part| part.df() as usize).sum::<usize>() > BLOCK;
        for part in parts {
            let input = Input::of(inputs, part);
            let live = match is_text {
                true => block.copy_postings(input, part, writer, out)?,
                false => copy_values(input, part, writer, out)?,
            };
            if live > 0 && part.field.detail() == Detail::Docs {
                // Without frequencies, nothing says which documents the repeats were in.
                let mut repeats = part.cf() - u64::from(part.df());
                if field == schema.source_field() {
                    // A file is marked as partial if it has lost documents, or is there twice.
                    repeats |= u64::from(live < part.df() || live_parts > 0);
                }
                writer.add_occurrences(repeats);
                live_parts += 1;
            }
        }
        writer.end_term(text, out)?;
    }
    Ok(())
}

/// Adds the live documents of a list that is not a text field's, and gives their number.
fn copy_values(
    input: &Input,
    term: &Term,
    writer: &mut FragmentWriter,
    out: &mut dyn Write,
) -> Result<u32> {
    let (mut postings, mut live) = (term.postings()?, 0);
    while let Some(doc) = postings.next_doc()? {
        writer.values(input.renumber(doc).inspect(|_| live += 1), out)?;
    }
    Ok(live)
}

/// One decoded block. Its documents have their new numbers, or [`END`] if they are deleted.
struct Block {
    docs: [u32; BLOCK],
    freqs: [u32; BLOCK],
    norms: [u8; BLOCK],
    needs_norms: bool,
}

impl Block {
    fn new() -> Block {
        Block { docs: [0; BLOCK], freqs: [0; BLOCK], norms: [0; BLOCK], needs_norms: true }
    }

    /// Adds the live postings of a text field's list, and gives their number.
    fn copy_postings(
        &mut self,
        input: &Input,
        term: &Term,
        writer: &mut FragmentWriter,
        out: &mut dyn Write,
    ) -> Result<u32> {
        let (mut postings, mut from, mut live) = (term.postings()?, 0, 0);
        let mut buffer = GapBuffer::new();
        while postings.seek(from)? != END {
            let (docs, freqs) = postings.rest_of_block()?;
            if freqs.contains(&0) {
                return Err(input.segment.malformed(Section::Postings));
            }
            let len = docs.len();
            from = docs[len - 1] + 1;
            if self.needs_norms {
                term.field.gather_norms(docs, &mut self.norms, |norm| norm)?;
            }
            self.freqs[..len].copy_from_slice(freqs);
            let pairs = self.docs.iter_mut().zip(docs);
            match input.deletions {
                None => pairs.for_each(|(new, doc)| *new = input.first + doc),
                Some(_) => pairs.for_each(|(new, &doc)| *new = input.renumber(doc).unwrap_or(END)),
            }

            // Each stretch of live postings goes in as many pieces as it meets blocks of the writer.
            let mut start = 0;
            while start < len {
                let end = self.docs[start..len]
                    .iter()
                    .position(|&doc| doc == END)
                    .map_or(len, |at| start + at);
                while start < end {
                    let Block { docs, freqs, norms, .. } = self;
                    let count = writer.some_postings(
                        &docs[start..end],
                        &freqs[start..end],
                        &norms[start..end],
                        out,
                    )?;
                    if term.field.detail() == Detail::Positions {
                        let write = |gaps: &[u32]| Ok(writer.gaps(gaps, out)?);
                        postings.gaps(start..start + count, &mut buffer, write)?;
                    }
                    (start, live) = (start + count, live + count as u32);
                }
                start += 1;
            }
        }
        Ok(live)
    }
}
