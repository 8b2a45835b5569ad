//! Which documents are lines of a file, and which lines.

use std::ops::Range;

use super::pages::partition_point;
use super::reader::Segment;
use crate::Result;
use crate::index::format::layout::Section;
use crate::index::format::line_runs::RunStart;

/// Documents that are consecutive lines of one file, or that are not lines.
#[derive(Clone, Debug, Default)]
pub(crate) struct LineRun {
    pub docs: Range<u32>,
    /// The number of the first line, from 1.
    pub first_line: Option<u64>,
    /// Whether the run before has earlier lines of the same file.
    pub is_same_file: bool,
}

/// Looks line numbers up, fastest for documents of the same run as the last.
pub(crate) struct LineNumbers<'a> {
    segment: &'a Segment,
    run: LineRun,
}

impl Segment {
    pub fn line_numbers(&self) -> LineNumbers<'_> {
        LineNumbers { segment: self, run: LineRun::default() }
    }

    /// All the runs, in order. They cover the documents, and only the first may be empty.
    pub fn line_runs(&self) -> impl Iterator<Item = Result<LineRun>> {
        (0..=self.listed_runs()).map(|number| self.line_run(number))
    }

    /// The document after the adjacent runs that have `doc` and later lines of its file.
    pub fn end_of_file(&self, doc: u32) -> Result<u32> {
        let mut next = self.run_of(doc)? + 1;
        while self.run_start(next)?.is_same_file {
            next += 1;
        }
        Ok(self.run_start(next)?.doc)
    }

    /// The number of the run that has `doc`.
    fn run_of(&self, doc: u32) -> Result<u64> {
        partition_point(self.listed_runs(), |number| Ok(self.run_start(number + 1)?.doc <= doc))
    }

    /// The section leaves out the first run, whose documents are not lines.
    fn listed_runs(&self) -> u64 {
        self.pages.size(Section::LineRuns) / RunStart::BYTES as u64
    }

    fn run_start(&self, number: u64) -> Result<RunStart> {
        match number {
            0 => Ok(RunStart::default()),
            _ if number > self.listed_runs() => Ok(RunStart { doc: self.len(), ..<_>::default() }),
            _ => self.pages.entry(Section::LineRuns, number - 1).map(RunStart::from_bytes),
        }
    }

    fn line_run(&self, number: u64) -> Result<LineRun> {
        let RunStart { doc, line, is_same_file } = self.run_start(number)?;
        let end = self.run_start(number + 1)?.doc;
        if end > self.len() || (doc >= end && number > 0) || line > 1 << 62 {
            return Err(self.malformed(Section::LineRuns));
        }
        Ok(LineRun { docs: doc..end, first_line: (line > 0).then_some(line), is_same_file })
    }
}

impl LineNumbers<'_> {
    /// The document after the run that has `doc`.
    pub fn run_end(&mut self, doc: u32) -> Result<u32> {
        self.get(doc).map(|_| self.run.docs.end)
    }

    /// The number of the line that a document is, if it is one.
    #[inline]
    pub fn get(&mut self, doc: u32) -> Result<Option<u64>> {
        if !self.run.docs.contains(&doc) {
            self.run = self.segment.line_run(self.segment.run_of(doc)?)?;
        }
        Ok(self.run.first_line.map(|first| first + u64::from(doc - self.run.docs.start)))
    }
}
