//! Keeps a slip on the command line from destroying or misnaming a file.
//!
//! The files are taken from the parsed command line, not from each command, so a new command is
//! covered without a word: every argument that is a path is an input, unless it is in [`WRITTEN`].

use std::any::TypeId;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{ArgMatches, Command};
use extsort_mr::io::output::is_compressed;
use extsort_mr::{Error, Outputs, Replaces, Result};

/// The arguments that name a file to write.
const WRITTEN: [&str; 5] = ["output", "save_vocab", "removed", "report", "stats"];

/// Declares the outputs on a command line, and refuses any that is one of its inputs. Files that
/// the inputs lead to are checked as they are listed.
pub fn check(program: &Command, matches: &ArgMatches, outputs: &Outputs) -> Result<()> {
    let Some((name, matches)) = matches.subcommand() else { return Ok(()) };
    let command = program.find_subcommand(name).expect("it was parsed");
    let paths = |written: bool| {
        let arguments = command.get_arguments().chain(program.get_arguments());
        let ids = arguments
            .filter(|it| it.get_value_parser().type_id() == TypeId::of::<PathBuf>())
            .map(|it| it.get_id().as_str())
            .filter(move |id| WRITTEN.contains(id) == written);
        ids.flat_map(|id| {
            let values = matches.try_get_many::<PathBuf>(id).ok().flatten();
            values.into_iter().flatten().map(move |path| (id, path.as_path()))
        })
    };
    let mut written: Vec<_> = paths(true).collect();
    // `sort` takes the same -o twice.
    written.dedup();
    for (id, path) in written.into_iter().filter(|(_, path)| *path != Path::new("-")) {
        let replaces = match (name, id) {
            ("sort", "output") => Replaces::Input,
            // These replace nothing but an index.
            ("index" | "merge", "output") => Replaces::EarlierVersion,
            (_, "stats") if holds_stats(path) => Replaces::EarlierVersion,
            _ => Replaces::NoInput,
        };
        outputs.declare(path, replaces)?;
    }
    paths(false).try_for_each(|(id, path)| {
        let mut named = crate::arguments::expand_one(path.as_os_str());
        named.try_for_each(|path| outputs.check_input(Path::new(path)))?;
        // A directory of indexes is read whole, and not through a listing.
        let directory = (id == "index").then(|| path.read_dir().ok()).flatten();
        let mut indexes = directory.into_iter().flatten().flatten();
        indexes.try_for_each(|file| outputs.check_input(&file.path()))
    })
}

/// Whether the file is a JSON object with our figures in it, or with nothing.
fn holds_stats(path: &Path) -> bool {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let read = |file: File| serde_json::from_reader(std::io::BufReader::new(file.take(64 << 10)));
    file.and_then(|file| read(file).ok()).is_some_and(|object: serde_json::Map<_, _>| {
        object.is_empty() || object.contains_key("peak_rss_bytes")
    })
}

/// Refuses a name such as `x.gz` for `what`, which is never compressed.
pub fn check_plain(what: &str, path: &Path) -> Result<()> {
    if !is_compressed(path) {
        return Ok(());
    }
    let path = path.display();
    Err(Error::invalid(format_args!("{what} is never compressed; give {path} another ending")))
}
