//! One run of a command: its engine, and all that is shown around its work.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Instant;

use extsort_mr::io::output::Content;
use extsort_mr::mapreduce::{Engine, Target};
use extsort_mr::{Error, OutputFile, Replaces, Reservation, Result, cap, platform};
use indicatif::ProgressBar;
use serde_json::json;

use crate::flags::Flags;
use crate::progress::Watcher;
use crate::terminal::EscapeControls;
use crate::{events, orphans, process, report};

pub struct Session {
    pub engine: Engine,
    started: Instant,
    watcher: RefCell<Option<Watcher>>,
    bar: ProgressBar,
    draws_bar: bool,
    in_cluster: bool,
    /// `None` when nobody wants a summary.
    summary: Option<RefCell<Vec<String>>>,
    stats: Option<OutputFile>,
    _program: Reservation,
}

impl Session {
    pub fn start(flags: Flags) -> Result<Self> {
        let bar = ProgressBar::hidden();
        let (under_warnings, under_signals) = (bar.clone(), bar.clone());
        let warn = move |warning: &str| under_warnings.suspend(|| report::warn(warning));
        let engine = flags.config().on_warning(warn).before_phase(platform::shed_code).build()?;
        let program = engine
            .budget()
            .reserve("the program", cap::PROGRAM + crate::arguments::excess_bytes())?;
        let checkpoint = flags.checkpoint.clone().filter(|_| !flags.quiet);
        process::stop_on_signals(engine.clone(), move || {
            orphans::kill_all();
            under_signals.finish_and_clear();
            checkpoint.iter().for_each(|dir| report::interrupted(dir));
        })?;

        let draws_bar = !flags.quiet && !flags.progress && io::stderr().is_terminal();
        let watcher = match (flags.progress, draws_bar) {
            _ if events::are_wanted() => Some(Watcher::events(engine.clone())?),
            (true, _) => Some(Watcher::lines(engine.clone())?),
            (_, true) => Some(Watcher::bar(engine.clone(), bar.clone())?),
            _ => None,
        };
        let create_stats = |path: &Path| {
            Content::Json.check(path).and_then(|()| engine.create(path)).map(OutputFile::incidental)
        };
        Ok(Self {
            started: Instant::now(),
            summary: (flags.progress || draws_bar).then(RefCell::default),
            watcher: RefCell::new(watcher),
            bar,
            draws_bar,
            in_cluster: flags.cluster.is_some(),
            // Created now, so that a wrong path does not wait for the end of the job.
            stats: flags.stats.as_deref().map(create_stats).transpose()?,
            _program: program,
            engine,
        })
    }

    /// Opens the command's result: the file of its `-o`, or standard output.
    pub fn results(&self, path: Option<&Path>) -> Result<OutputFile> {
        if let Some(path) = path.filter(|path| *path != Path::new("-")) {
            return self.engine.create(path);
        }
        if self.in_cluster {
            return Err(Error::invalid(
                "a cluster's job has no standard output; name a file with -o",
            ));
        }
        self.engine.outputs().declare(Path::new("-"), Replaces::Input)?;
        // Results may reach the bar's terminal, directly or through a pipe, so the bar ends first.
        let on_screen = self.draws_bar && !Path::new("/dev/stdout").is_file();
        let bar = if on_screen { self.watcher.take() } else { None };
        Ok(self.engine.stdout()?.on_first_write(move || drop(bar)))
    }

    /// Runs `job` into the command's result, and completes that. `EscapeControls::new` or
    /// `EscapeControls::never` says what a terminal is shown.
    pub fn write(
        &self,
        path: Option<&Path>,
        guard: fn(OutputFile, Option<&Path>) -> EscapeControls<OutputFile>,
        job: impl FnOnce(Target<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut out = guard(self.results(path)?, path);
        if !out.escapes() {
            return job(Target::from(out.into_inner()));
        }
        job(Target::from(&mut out))?;
        out.into_inner().finish()
    }

    /// Prints what a change to an index did. It has been committed, so a failure here is only a warning.
    pub fn print_change(&self, line: impl Display) {
        let print = || {
            let mut out = self.results(None)?;
            writeln!(out, "{line}")?;
            out.finish()
        };
        print().unwrap_or_else(report::after_commit);
    }

    /// A way for any thread to print a line above the progress bar.
    pub fn printer(&self) -> impl Fn(&str) + Send + Sync + use<> {
        let bar = self.bar.clone();
        move |line| bar.suspend(|| report::say(line))
    }

    /// Adds a line to the closing summary. A command that adds none has no summary.
    pub fn summarize(&self, line: String) {
        if let Some(summary) = &self.summary {
            summary.borrow_mut().push(line);
        }
    }

    /// Ends a command with its warnings, its summary and its `--stats`.
    pub fn report(self) -> Result<()> {
        self.watcher.take();
        let (stats, cap, elapsed) =
            (self.engine.stats(), self.engine.budget().cap(), self.started.elapsed());
        stats.warnings.iter().for_each(report::warn);
        if let Some(lines) = self.summary.map(RefCell::into_inner).filter(|lines| !lines.is_empty())
        {
            lines.iter().for_each(report::say);
            report::work(&stats, cap, elapsed).iter().for_each(report::say);
        }
        if let Some(mut file) = self.stats {
            writeln!(file, "{:#}", report::stats_json(&stats, cap, elapsed))?;
            file.finish()?;
        }
        events::send(|| json!({ "done": report::stats_json(&stats, cap, elapsed) }));
        Ok(())
    }
}
