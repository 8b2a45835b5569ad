//! `sort`, which is also the whole program when that is run under the name `sort`.

mod args;
mod names;
mod resources;
mod syntax;

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use extsort_mr::Result;
use extsort_mr::corpus::Corpus;
use extsort_mr::jobs::sort::{Disorder, Sort, by};
use extsort_mr::mapreduce::Target;

pub use self::args::Args;
use self::args::Check;
use self::names::Names;
pub use self::syntax::find_command;
use crate::record_flags::RecordFlags;
use crate::session::Session;
use crate::terminal::EscapeControls;
use crate::{Answer, report};

/// A command line, with those of `sort` in a form that clap reads as GNU sort would.
pub fn command_line(
    mut program: clap::Command,
    mut arguments: Vec<OsString>,
) -> Result<Vec<OsString>> {
    if is_named_sort() {
        arguments.splice(..1, ["extsort-mr".into(), "sort".into()]);
    }
    let at = syntax::find_command(&program, &arguments);
    if arguments.get(at).is_some_and(|name| name == "sort") {
        program.build();
        let command = program.find_subcommand("sort").expect("it is this command");
        let posix = env::var_os("POSIXLY_CORRECT").is_some();
        let rest = arguments.split_off(at + 1);
        arguments.extend(syntax::normalize(command, rest, posix)?);
    }
    Ok(arguments)
}

fn is_named_sort() -> bool {
    argv::iter()
        .next()
        .is_some_and(|program| Path::new(program).file_name() == Some("sort".as_ref()))
}

impl Args {
    pub fn run(mut self, session: &Session) -> Result<Answer> {
        if self.version {
            let mut out = session.results(None)?;
            writeln!(out, "sort (extsort-mr) {}", env!("CARGO_PKG_VERSION"))?;
            return out.finish().map(|()| Answer::Yes);
        }
        let (engine, mut options, check) = (&session.engine, self.options()?, self.check()?);
        // A script that calls `sort` expects no file's name to have a meaning.
        options.decompress = !is_named_sort();
        let names =
            Names::new(engine, std::mem::take(&mut self.files), self.files0_from.as_deref())?;
        names.iter().try_for_each(|path| engine.outputs().check_input(path))?;
        if let Some(options) = self.by_fields()? {
            return self.sort_records(session, &names, &options);
        }
        let sort = Sort::open(engine, names.iter(), &options)?;
        if let Some(check) = check {
            let Some(disorder) = sort.check()? else { return Ok(Answer::Yes) };
            if check == Check::Diagnose {
                names
                    .iter()
                    .take(1)
                    .for_each(|path| diagnose(path, &disorder, options.zero_terminated));
            }
            return Ok(Answer::No);
        }
        let write = |sort: Sort<'_>, out: Target<'_>| match self.merge {
            true => sort.merge(out),
            false => sort.write(out),
        };
        match (self.output()?.map(|path| path.as_path()), self.partitions()) {
            (Some(dir), Some(parts)) => sort.write(Target::parts(engine, dir, parts, "")?)?,
            (Some(path), None) if is_named_sort() => {
                write(sort, Target::from(engine.create_as_gnu(path)?))?
            }
            (path, _) => session.write(path, EscapeControls::never, |out| write(sort, out))?,
        }
        if !is_named_sort() {
            let done = if self.merge { "merged" } else { "sorted" };
            session
                .summarize(format!("{done} {}", report::counted(engine.stats().records, "record")));
        }
        Ok(Answer::Yes)
    }

    fn sort_records(
        &self,
        session: &Session,
        names: &Names,
        options: &by::Options,
    ) -> Result<Answer> {
        let (output, suffix) = (self.output()?.cloned(), self.records.suffix.clone());
        let (partitions, select) = (self.partitions(), self.records.select.clone());
        let (engine, flags) = (&session.engine, RecordFlags { output, partitions, suffix, select });
        let reading = options.reading(flags.reading(self.records.reading.options()?));
        let corpus = Corpus::open(engine, names.iter(), &reading)?;
        flags.write(session, &corpus, |out| by::run(engine, &corpus, options, out))?;
        let records = report::counted(engine.stats().records, "record");
        session.summarize(format!("sorted {records}: {}", corpus.describe()));
        Ok(Answer::Yes)
    }
}

/// GNU's message. Scripts parse it, so its bytes are the record's unless a terminal would show them.
fn diagnose(path: &Path, Disorder { line, record, .. }: &Disorder, zero_terminated: bool) {
    let place = [b"sort: ", path.as_os_str().as_bytes(), format!(":{line}: disorder: ").as_bytes()]
        .concat();
    if io::stderr().is_terminal() {
        let shown = &record[..record.len().min(4 << 10)];
        return report::say(String::from_utf8_lossy(&[&place, shown].concat()));
    }
    let end = if zero_terminated { b"\0" } else { b"\n" };
    let _ = [&place[..], record, end].iter().try_for_each(|part| io::stderr().write_all(part));
}
