//! What the files of a corpus must have in common to be written as one.

use std::path::Path;

use super::open::Corpus;
use crate::io::Framing;
use crate::io::format::{Format, Header};
use crate::io::output::records::{Layout, is_json};
use crate::io::output::{Content, is_compressed};
use crate::io::parquet::WriterPlan;
use crate::mapreduce::Engine;
use crate::{Error, Result};

impl Corpus {
    /// The first file that is not empty, or else the last, unless there are no files.
    pub(super) fn first_file(&self) -> Result<Option<Header>> {
        let mut first: Option<Header> = None;
        self.for_each_file(|entry| {
            if first.as_ref().is_none_or(|first| first.is_empty_file) {
                first = Some(Header::of(entry));
            }
            Ok(())
        })?;
        Ok(first)
    }

    /// How the records are written to an output called `name`, or why they cannot be.
    pub(super) fn output_layout(&self, engine: &Engine, name: Option<&Path>) -> Result<Layout> {
        if !self.options.wanted.whole {
            return Err(Error::invalid(
                "to write a corpus's records, open it with Options::whole_records",
            ));
        }
        let named = name.and_then(Content::of_name);
        let Some(first) = self.first_file()? else {
            return match named {
                Some(Content::Parquet) => {
                    Err(Error::invalid("there is no input file to take a schema from"))
                }
                _ => Ok(Layout::Lines),
            };
        };
        let is_named = named == Some(Content::Parquet) && !name.is_some_and(is_compressed);
        if is_named || (!is_json(&first, name)? && first.format == Format::Parquet) {
            let template = self.parquet_template(engine)?;
            return Ok(Layout::Parquet(WriterPlan::new(
                template,
                engine.budget().cap(),
                engine.threads(),
            )));
        }
        let (as_json, takes_any) = (is_json(&first, name)?, named == Some(Content::Json));
        let mut converts = false;
        self.for_each_file(|entry| {
            let header = Header::of(entry);
            converts |= header.format != Format::Json || entry.framing() == Some(Framing::Json);
            let difference = first.difference(&header).filter(|_| !(as_json && takes_any));
            difference.map_or(Ok(()), |how| {
                let (first, other) = (first.first_file.display(), entry.shown());
                let why = format_args!(
                    "{first} and {other} cannot be written as one, since they have {how}"
                );
                Err(Error::invalid(why).hint("name the output .jsonl, which takes any records"))
            })
        })?;
        let is_lines = |name: &Path| {
            name.as_os_str()
                .to_ascii_lowercase()
                .to_string_lossy()
                .split('.')
                .any(|it| matches!(it, "jsonl" | "ndjson"))
        };
        Ok(match as_json {
            true => {
                Layout::Json { converts, is_array: first.is_array && !name.is_some_and(is_lines) }
            }
            false if first.bytes.is_empty() => Layout::Lines,
            false => Layout::Table(first.bytes),
        })
    }
}
