//! Joins the lists of one word as it was written.

use std::io::Write;

use super::inputs::Input;
use crate::Result;
use crate::analysis::Stemmer;
use crate::index::segment::Term;
use crate::index::write::FragmentWriter;
use crate::index::written::{Counts, Samples, searched};

/// Makes the writer's open list that of a word, unless no live document can have the word.
pub(super) fn write_word(
    inputs: &[Input],
    key: &[u8],
    parts: &[Term],
    writer: &mut FragmentWriter,
    out: &mut dyn Write,
) -> Result<()> {
    let mut samples = Samples::default();
    for part in parts {
        let (input, counts) = (Input::of(inputs, part), Counts::of(part));
        let mut postings = part.postings()?;
        while let Some(doc) = postings.next_doc()?.filter(|_| counts.samples > 0) {
            input.renumber(doc).into_iter().for_each(|doc| samples.push(doc));
        }
        samples.others = samples.others.saturating_add(counts.others);
    }
    if samples.is_empty() && (samples.others == 0 || !stem_lives(inputs, key, parts)?) {
        return Ok(());
    }
    samples.write(writer, out)
}

/// Whether a live document has the word's stem, in any of the segments that have the word.
fn stem_lives(inputs: &[Input], key: &[u8], parts: &[Term]) -> Result<bool> {
    let schema = inputs[0].segment.schema();
    let mut stemmer = Stemmer::new(schema.analysis);
    let stem = stemmer.stem(searched(key, parts[0].field));
    for input in parts.iter().map(|part| Input::of(inputs, part)) {
        for field in schema.text_fields() {
            let Some(term) = input.segment.field(field).term(stem)? else { continue };
            let mut postings = term.postings()?;
            while let Some(doc) = postings.next_doc()? {
                if input.renumber(doc).is_some() {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}
