//! Keeps a slip on the command line from destroying or misnaming a file.

use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use extsort_mr::corpus::compression::is_compressed;
use extsort_mr::{Error, Result};

/// What tells one regular file from another, whatever it is called.
#[derive(PartialEq)]
enum Identity {
    Existing { device: u64, inode: u64 },
    New(PathBuf),
}

fn identity(path: &Path) -> Option<Identity> {
    match path.metadata() {
        _ if path == Path::new("-") => None,
        Ok(file) => {
            file.is_file().then(|| Identity::Existing { device: file.dev(), inode: file.ino() })
        }
        Err(_) => path::absolute(path).ok().map(Identity::New),
    }
}

/// Refuses a name such as `x.gz` for `what`, which is never compressed.
pub fn check_plain(what: &str, path: &Path) -> Result<()> {
    if !is_compressed(path) {
        return Ok(());
    }
    let path = path.display();
    Err(Error::invalid(format_args!("{what} is never compressed; give {path} another ending")))
}

/// Refuses an output that is one of the inputs, or another of the outputs.
pub fn check<'a>(inputs: impl IntoIterator<Item = &'a Path>, outputs: &[&Path]) -> Result<()> {
    let mut known = Vec::new();
    let refuse = |path: &Path, roles| {
        Error::invalid(format_args!(
            "{} is {roles}; give the output a name of its own",
            path.display()
        ))
    };
    for (path, id) in outputs.iter().filter_map(|path| Some((path, identity(path)?))) {
        if known.contains(&id) {
            return Err(refuse(path, "named for two outputs"));
        }
        known.push(id);
    }
    let is_output = |path: &&Path| identity(path).is_some_and(|id| known.contains(&id));
    inputs
        .into_iter()
        .find(is_output)
        .map_or(Ok(()), |path| Err(refuse(path, "both an input and an output")))
}
