//! How the records of a corpus are written: as they are, if its files have enough in common, or
//! else converted.

use std::path::Path;

use super::open::Corpus;
use super::survey::ColumnSurvey;
use crate::io::Framing;
use crate::io::format::{Format, Further, Header, is_plain_header};
use crate::io::output::Content;
use crate::io::output::records::{
    JsonRules, OutputLayout, TableWriter, WARC_ENDING, needs_quotes_in_tsv, output_format,
};
use crate::io::parquet::WriterPlan;
use crate::mapreduce::Engine;
use crate::value::Value;
use crate::{Error, Result};

/// What an output's name and the input's headers decide, before any record is read.
pub(super) struct OutputChoice {
    pub format: Format,
    first: Option<Header>,
    /// Whether all the input's files have the first one's format and header.
    is_uniform: bool,
    is_array: bool,
}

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

    /// The format of an output called `name`, or why the records cannot be written there.
    pub(super) fn choose_output(&self, name: Option<&Path>) -> Result<OutputChoice> {
        if !self.options.wanted.whole {
            let why = "to write a corpus's records, open it with Options::whole_records";
            return Err(Error::invalid(why));
        }
        let (first, named) = (self.first_file()?, name.and_then(Content::of_name));
        let Some(header) = &first else {
            let format =
                if named == Some(Content::Parquet) { Format::Parquet } else { Format::Lines };
            return Ok(OutputChoice { format, first, is_uniform: true, is_array: false });
        };
        let (format, mut is_uniform) = (output_format(header, name)?, true);
        self.for_each_file(|entry| {
            let Some(how) = header.difference(&Header::of(entry)) else { return Ok(()) };
            is_uniform = false;
            if named.is_some() && format != Format::Lines {
                return Ok(());
            }
            let (first, other) = (header.first_file.display(), entry.shown());
            let why = format_args!(
                "{first} and {other} cannot be written as they are, since they have {how}"
            );
            Err(Error::invalid(why)
                .hint("name the output .jsonl, .csv, .tsv or .parquet to convert them"))
        })?;
        let name = name.map(|name| name.to_string_lossy().to_ascii_lowercase()).unwrap_or_default();
        let is_array =
            header.is_array && !name.split('.').any(|it| matches!(it, "jsonl" | "ndjson"));
        Ok(OutputChoice { format, first, is_uniform, is_array })
    }

    /// The layout of that output. A conversion may read all the records to find it.
    pub(super) fn output_layout(
        &self,
        engine: &Engine,
        choice: OutputChoice,
    ) -> Result<OutputLayout> {
        let OutputChoice { format, first, is_uniform, is_array } = choice;
        let wanted = &self.options.wanted;
        // The header that all the files share, if they do.
        let shared = first.as_ref().filter(|_| is_uniform);
        let own = shared.filter(|shared| shared.format == format);
        match (format, own) {
            (Format::Json, _) => {
                let (selects, mut converts) = (!wanted.select.is_empty(), own.is_none());
                self.for_each_file(|entry| {
                    converts |= entry.framing() == Some(Framing::Json);
                    Ok(())
                })?;
                self.find_types(engine)?;
                let repairs = self.options.encoding.is_some();
                let rules = JsonRules {
                    converts: converts || selects,
                    is_from_json: own.is_some(),
                    selects,
                    repairs,
                };
                Ok(OutputLayout::Json { rules, is_array })
            }
            // A column cannot just be appended to rows that may have any number of tabs.
            (Format::Csv | Format::Tsv, Some(own))
                if wanted.select.is_empty()
                    && (wanted.added.is_none() || own.further == Further::Malformed) =>
            {
                Ok(OutputLayout::Table(TableWriter::like(own, self.rules.added.as_deref())?.into()))
            }
            (Format::Csv | Format::Tsv, _) => self.table_layout(engine, format, shared),
            (Format::Parquet, _) => {
                self.find_types(engine)?;
                let (cap, threads) = (engine.budget().cap(), engine.threads());
                Ok(OutputLayout::Parquet(WriterPlan::new(
                    self.parquet_template(engine)?,
                    cap,
                    threads,
                )))
            }
            _ if first.is_some()
                && (wanted.added.is_some()
                    || wanted.select.iter().any(|it| it != "text" || format != Format::Lines)) =>
            {
                let why = format_args!(
                    "the fields of {format} cannot be chosen or added to in that format"
                );
                Err(Error::invalid(why).hint("name the output .jsonl, .csv, .tsv or .parquet"))
            }
            (Format::Warc, _) => Ok(OutputLayout::Verbatim(WARC_ENDING)),
            _ => Ok(OutputLayout::Verbatim("\n")),
        }
    }

    /// A table of any records, from files that may have a `shared` header.
    fn table_layout(
        &self,
        engine: &Engine,
        format: Format,
        shared: Option<&Header>,
    ) -> Result<OutputLayout> {
        let (table, selected) =
            (shared.filter(|it| it.format.is_table()), &self.options.wanted.select);
        let known = if selected.is_empty() {
            table.map(Header::names).unwrap_or_default()
        } else {
            selected.clone()
        };
        let mut names = Vec::from_iter(known.into_iter().map(String::into_bytes));
        let own_separator = table.filter(|it| it.format == format).and_then(|it| it.separator);
        let mut has_quoting = format == Format::Csv || own_separator.is_some();
        let mut holds_values = Vec::new();
        if selected.is_empty() || !has_quoting {
            let columns = ColumnSurvey::run(engine, self, false, names)?.columns;
            has_quoting |= columns.iter().any(|column| column.needs_quotes);
            holds_values.extend(columns.iter().map(|it| it.has_values && !it.has_words));
            names = columns.into_iter().map(|column| column.name).collect();
        }
        if names.is_empty() {
            names = self.names_of_no_records()?;
        }
        names.extend(self.rules.added.clone().map(String::into_bytes));
        let separator = own_separator.unwrap_or(if format == Format::Csv { b',' } else { b'\t' });
        // Without a header, a column after an id and a text would be read as more of the text, and
        // the first row of CSV as the header.
        let has_header = table.is_none_or(|table| {
            !table.bytes.is_empty()
                || (table.further == Further::Text
                    && (self.rules.added.is_some() || format == Format::Csv))
        });
        has_quoting = has_quoting
            || (has_header
                && (names.iter().any(|name| needs_quotes_in_tsv(&Value::Text(name[..].into())))
                    || !is_plain_header(&names, &holds_values)));
        Ok(OutputLayout::Table(TableWriter::new(names, has_header, separator, has_quoting)?.into()))
    }
}
