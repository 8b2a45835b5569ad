//! The `extsort-mr` command: parse, call the library, print.

mod analyzer_flag;
mod answer;
mod arguments;
mod clobber;
mod commands;
mod corpus_flags;
mod events;
mod fatal;
mod flags;
mod manual;
mod orphans;
mod page_flags;
mod part_flags;
mod process;
mod progress;
mod record_flags;
mod report;
mod session;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use extsort_mr::{Error, ErrorKind, Outputs, Result, platform};

use crate::answer::Answer;
use crate::flags::Flags;
use crate::session::Session;

/// Index, search, sort and count data far larger than memory, inside a cap that holds.
#[derive(Parser)]
#[command(name = "extsort-mr", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    Index(commands::index::Index),
    Add(commands::add::Add),
    Delete(commands::delete::Delete),
    Merge(commands::merge::Merge),
    Analyze(commands::analyze::Analyze),
    Count(commands::count::Count),
    Cooccur(commands::cooccur::Cooccur),
    Search(commands::search::Search),
    Suggest(commands::suggest::Suggest),
    Grep(Box<commands::grep::Grep>),
    Get(commands::get::Get),
    Info(commands::info::Info),
    Verify(commands::verify::Verify),
    Export(commands::export::Export),
    Sort(Box<commands::sort::Args>),
    Convert(commands::convert::Convert),
    Shuffle(commands::shuffle::Shuffle),
    Dedup(Box<commands::dedup::Dedup>),
    Stream(Box<commands::stream::Stream>),
    Task(commands::task::Task),
    #[command(hide = true)]
    Binding(commands::binding::Binding),
    /// Print a script that completes commands and flags in your shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
    /// Print the manual page, in roff
    Man,
}

#[global_allocator]
static ALLOCATOR: fatal::Allocator = fatal::Allocator;

fn main() -> ExitCode {
    process::prepare();
    match parse(arguments::abridged(&Cli::command())).and_then(run) {
        Ok(answer) => ExitCode::from(u8::from(answer == Answer::No)),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            process::yield_to_signal();
            if !events::fail(&error) {
                report::say(format_args!("extsort-mr: {error}"));
            }
            ExitCode::from(2)
        }
    }
}

fn is_closed_pipe(error: &Error) -> bool {
    error.io_kind() == Some(io::ErrorKind::BrokenPipe)
}

/// The command to run, which for `task` is the job inside it.
fn parse(arguments: Vec<OsString>) -> Result<Cli> {
    let outputs = Outputs::default();
    let read = |arguments| {
        let arguments = commands::sort::command_line(Cli::command(), arguments)?;
        let arguments = commands::search::command_line(arguments);
        let mut matches = Cli::command().get_matches_from(arguments);
        clobber::check(&Cli::command(), &matches, &outputs)?;
        fatal::explain_bus_errors(&matches);
        let mut cli = Cli::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.exit());
        cli.flags.outputs = outputs.clone();
        Ok::<_, Error>(cli)
    };
    let (task, outer) = match read(commands::stream::with_two_dashes(&Cli::command(), arguments))? {
        Cli { command: Command::Task(task), flags } => (task, flags),
        cli => return Ok(cli),
    };
    let (job, part) = task.into_parts();
    let Cli { command, flags } = read(job)?;
    match command {
        Command::Index(_)
        | Command::Sort(_)
        | Command::Convert(_)
        | Command::Shuffle(_)
        | Command::Dedup(_)
        | Command::Count(_)
        | Command::Cooccur(_) => Ok(Cli { command, flags: flags.within_task(outer, part)? }),
        _ => Err(Error::invalid(
            "a cluster runs convert, dedup, shuffle, index, sort, count or cooccur",
        )),
    }
}

fn run(Cli { command, mut flags }: Cli) -> Result<Answer> {
    match &command {
        Command::Sort(args) => args.resources.apply(&mut flags),
        // The job would refuse too, but only after the checkpoint's directory has been made and locked.
        Command::Stream(_) if flags.checkpoint.is_some() => {
            return Err(Error::invalid(extsort_mr::jobs::stream::NO_CHECKPOINT));
        }
        Command::Index(_) | Command::Count(_) | Command::Cooccur(_) => {}
        Command::Add(_) | Command::Merge(_) | Command::Shuffle(_) | Command::Dedup(_) => {}
        Command::Convert(_) => {}
        // The others have no work to keep.
        _ => flags.checkpoint = None,
    }
    let commits_index = matches!(
        command,
        Command::Index(_) | Command::Add(_) | Command::Delete(_) | Command::Merge(_)
    );
    platform::shed_code();
    let session = Session::start(flags)?;
    let answer = match command {
        Command::Index(command) => command.run(&session),
        Command::Add(command) => command.run(&session),
        Command::Delete(command) => command.run(&session),
        Command::Merge(command) => command.run(&session),
        Command::Analyze(command) => command.run(&session),
        Command::Count(command) => command.run(&session),
        Command::Cooccur(command) => command.run(&session),
        Command::Search(command) => command.run(&session),
        Command::Suggest(command) => command.run(&session),
        Command::Grep(command) => command.run(&session),
        Command::Get(command) => command.run(&session),
        Command::Info(command) => command.run(&session),
        Command::Verify(command) => command.run(&session),
        Command::Export(command) => command.run(&session),
        Command::Sort(args) => args.run(&session),
        Command::Convert(command) => command.run(&session),
        Command::Shuffle(command) => command.run(&session),
        Command::Dedup(command) => command.run(&session),
        Command::Stream(command) => command.run(&session),
        Command::Binding(command) => command.run(&session),
        Command::Completions { shell } => manual::completions(Cli::command(), shell, &session),
        Command::Man => manual::man(Cli::command(), &session),
        Command::Task(_) => unreachable!("`parse` gives its job"),
    };
    match answer {
        Ok(answer) => match session.engine.finish().and_then(|()| session.report()) {
            Err(error) if commits_index => {
                report::after_commit(error);
                Ok(answer)
            }
            ended => ended.map(|()| answer),
        },
        // The job has not finished, so its checkpoint stays.
        Err(error) if is_closed_pipe(&error) => session.report().map(|()| Answer::Yes),
        Err(error) if error.kind() == ErrorKind::Paused => {
            commands::task::print_due(&session.engine)
        }
        Err(error) => Err(error),
    }
}
