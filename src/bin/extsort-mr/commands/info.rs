//! `info`: an index's counts, settings and sizes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use extsort_mr::Result;
use extsort_mr::index::{self, Index, Statistics};
use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::Answer;
use crate::report::counted;
use crate::session::Session;

/// Print an index's counts, settings and the bytes of each section
#[derive(clap::Args)]
pub struct Info {
    /// The index, or a directory of them
    index: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let index = Index::open_within(&self.index, session.engine.budget())?;
        let (info, schema) = (index.info(), index.schema());
        let terms = (0..schema.fields.len()).map(|field| index.count_terms(field));
        let terms = terms.collect::<Result<Vec<_>>>()?;
        let (major, minor, update) = schema.unicode_version;
        let figures = [
            ("documents", json!(info.documents)),
            ("terms", json!(terms[schema.text_fields()].iter().sum::<u64>())),
            ("tokens", json!(info.tokens)),
            ("postings", json!(info.postings)),
            ("detail", json!(schema.detail.name())),
            ("stored", json!(schema.stored)),
            ("analyzer", json!(schema.analysis.analyzer.name())),
            ("unicode_version", json!(format!("{major}.{minor}.{update}"))),
            ("format_version", json!(info.format_version)),
            ("bytes", json!(info.bytes)),
            ("segments", json!(info.segments)),
            ("deleted", json!(info.deleted)),
            ("stored_records", json!(schema.records)),
            ("substrings", json!(schema.substrings)),
            ("fold_accents", json!(schema.analysis.fold_accents)),
            ("analysis_revision", json!(schema.analysis.revision)),
        ];
        let named = schema.fields.iter().enumerate().filter(|(_, field)| !field.name.is_empty());
        let fields = named.map(|(number, field)| {
            let Statistics { documents, tokens, .. } = index.statistics(number);
            let (kind, terms) = (field.kind.name(), terms[number]);
            (
                &field.name,
                json!({ "kind": kind, "documents": documents, "terms": terms, "tokens": tokens }),
            )
        });
        let sections = [("sections", info.sections().collect())];

        let mut out = session.results(None)?;
        let mut all = figures.into_iter().chain([("fields", fields.collect())]);
        match self.json {
            true => writeln!(out, "{:#}", Value::from_iter(all.chain(sections)))?,
            false => {
                all.try_for_each(|(name, value)| write_lines(name, &value, &mut out))?;
                info.sections()
                    .try_for_each(|(name, bytes)| writeln!(out, "sections.{name}\t{bytes}"))?;
            }
        }
        out.finish().map(|()| Answer::Yes)
    }
}

/// Writes `name<TAB>value`, and for an object a line for each member, whose name follows a dot.
fn write_lines(name: &str, value: &Value, out: &mut impl Write) -> io::Result<()> {
    match value {
        Value::Object(members) => members.iter().try_for_each(|(member, value)| {
            write_lines(&format!("{name}.{}", member.escape_debug()), value, out)
        }),
        Value::String(text) => writeln!(out, "{name}\t{text}"),
        _ => writeln!(out, "{name}\t{value}"),
    }
}

/// Says in the closing summary what a command has made of the index at `path`.
pub(super) fn summarize(session: &Session, path: &Path, info: &index::Info) {
    // Terms that several segments share would take a pass over their dictionaries to count.
    let counts = match info.segments {
        0 | 1 if info.terms > 0 => [counted(info.terms, "term"), counted(info.tokens, "token")],
        segments => [counted(info.documents, "document"), counted(segments as u64, "segment")],
    };
    session.summarize(format!(
        "{}: {}, {}",
        path.display(),
        counts.join(", "),
        HumanBytes(info.bytes)
    ));
}
