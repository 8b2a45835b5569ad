//! A sort that is ready to run, and its two modes that need no shuffle.

use std::path::Path;

use super::check::{self, Disorder};
use super::input::Files;
use super::merge;
use super::options::Options;
use super::order::Order;
use super::style::{Duplicates, Style};
use crate::mapreduce::{Engine, Job, Target};
use crate::{Error, Result};

/// Some files and an order, ready to be sorted, merged or checked.
pub struct Sort<'a> {
    pub(super) engine: &'a Engine,
    pub(super) files: Files<'a>,
    pub(super) order: Order,
    pub(super) style: Style,
    /// Holds the options as a checkpoint names them.
    pub(super) job: Job,
}

impl<'a> Sort<'a> {
    /// Checks the options and the files, where `-` is standard input, and reads the header.
    pub fn open(
        engine: &'a Engine,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &Options,
    ) -> Result<Self> {
        let mut style = options.style(engine.budget().cap())?;
        // A bad key is refused before any input is waited for, unless it may be a column's name.
        let mut order = options.order(engine, None)?;
        let Options { separator, decompress, .. } = *options;
        let mut files = Files::open(
            engine,
            paths,
            style.framing,
            options.header_rule()?,
            separator,
            decompress,
        )?;
        if options.has_columns() && files.len() > 0 {
            style.framing = files.framing;
            let options = Options { separator: files.framing.separator(), ..options.clone() };
            order = options.order(engine, Some(&files.header))?;
        }
        files.screen.numbers = order.numeric_columns();
        Ok(Self { engine, files, order, style, job: options.job(engine) })
    }

    /// Merges files that are each in order already, which is not checked.
    pub fn merge<'t>(self, out: impl Into<Target<'t>>) -> Result<()> {
        self.refuse_checkpoint("--merge")?;
        let Self { engine, files, order, style, .. } = self;
        out.into().create(engine)?.fill(|out| merge::merge(engine, &files, &order, style, out))
    }

    /// Finds the first record of the one file that is out of order.
    pub fn check(self) -> Result<Option<Disorder>> {
        self.refuse_checkpoint("--check")?;
        if self.files.len() > 1 {
            return Err(Error::invalid("--check takes one file"));
        }
        check::check(
            self.engine,
            &self.files,
            &self.order,
            self.style.duplicates != Duplicates::Keep,
        )
    }

    fn refuse_checkpoint(&self, mode: &str) -> Result<()> {
        match self.engine.config().checkpoint {
            Some(_) => Err(Error::invalid(format_args!(
                "{mode} is one pass, with nothing for --checkpoint to keep"
            ))),
            None => Ok(()),
        }
    }
}
