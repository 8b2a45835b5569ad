//! From the patterns of `-input` to files.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Iter, Path, PathBuf};

use globset::Glob;

use crate::{Budget, Error, Reservation, Result};

type Found<'a> = &'a mut dyn FnMut(&Path) -> Result<()>;

/// Calls `found` with each file that `patterns` stand for, in order.
pub(super) fn expand(patterns: &[PathBuf], budget: &Budget, found: Found<'_>) -> Result<()> {
    for pattern in patterns.iter().flat_map(|list| separate(list)) {
        let (path, mut any) = (local(pattern)?, false);
        let mut matched = |path: &Path| {
            any = true;
            files_below(path, budget, found)
        };
        if path == Path::new("-") || path.exists() {
            matched(path)?;
        } else {
            matches(PathBuf::new(), path.iter(), budget, &mut matched)?;
        }
        if !any {
            let pattern = pattern.display();
            return Err(Error::invalid(format_args!("the input {pattern} matches no file")));
        }
    }
    Ok(())
}

/// The path behind a `file:` address. Any other kind of address is an error.
pub(super) fn local(path: &Path) -> Result<&Path> {
    let bytes = path.as_os_str().as_bytes();
    let is_scheme = |at: usize| bytes[..at].iter().all(u8::is_ascii_alphanumeric);
    match bytes.strip_prefix(b"file://").or_else(|| bytes.strip_prefix(b"file:")) {
        Some(rest) => Ok(Path::new(OsStr::from_bytes(rest))),
        None if memchr::memmem::find(bytes, b"://").is_some_and(is_scheme) => {
            Err(Error::invalid(format_args!("{} is not local; copy or mount it", path.display())))
        }
        None => Ok(path),
    }
}

/// Splits at commas outside braces, unless there is a file of that very name.
fn separate(list: &Path) -> impl Iterator<Item = &Path> {
    let (is_literal, mut depth) = (list.exists(), 0);
    let parts = list.as_os_str().as_bytes().split(move |&byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b',' && depth == 0 && !is_literal
    });
    parts.map(|part| Path::new(OsStr::from_bytes(part)))
}

/// Calls `found` with all that exists below `path` and matches the other `parts` of a pattern.
fn matches(
    mut path: PathBuf,
    mut parts: Iter<'_>,
    budget: &Budget,
    found: Found<'_>,
) -> Result<()> {
    while let Some(part) = parts.next() {
        let Some(wild) = part.to_str().filter(|part| part.contains(['*', '?', '[', '{'])) else {
            path.push(part);
            continue;
        };
        let glob = Glob::new(wild).map_err(Error::invalid)?.compile_matcher();
        if !Path::new(".").join(&path).is_dir() {
            return Ok(());
        }
        let names = LocalNames::of(&path, budget, |name| glob.is_match(name))?;
        return names
            .iter()
            .try_for_each(|name| matches(path.join(name), parts.clone(), budget, found));
    }
    if path.exists() { found(&path) } else { Ok(()) }
}

fn files_below(path: &Path, budget: &Budget, found: Found<'_>) -> Result<()> {
    if path == Path::new("-") || !path.is_dir() {
        return found(path);
    }
    let names = LocalNames::of(path, budget, |_| true)?;
    names.iter().try_for_each(|name| files_below(&path.join(name), budget, found))
}

/// Some names in a directory, in order.
struct LocalNames {
    /// Each name, and a zero byte.
    bytes: Vec<u8>,
    starts: Vec<usize>,
    _memory: Reservation,
}

impl LocalNames {
    /// The `wanted` entries of `directory`, less those that start with `_` or `.`.
    fn of(directory: &Path, budget: &Budget, wanted: impl Fn(&OsStr) -> bool) -> Result<Self> {
        let failed = |error| Error::io("list", directory, error);
        let mut memory = budget.reserve("the names in a directory", 0)?;
        let (mut bytes, mut starts) = (Vec::new(), Vec::new());
        for entry in Path::new(".").join(directory).read_dir().map_err(failed)? {
            let name = entry.map_err(failed)?.file_name();
            if !matches!(name.as_bytes(), [b'_' | b'.', ..]) && wanted(&name) {
                // A list that grows holds two copies.
                memory.resize(memory.bytes() + 2 * (name.len() + 1 + size_of::<usize>()))?;
                starts.push(bytes.len());
                bytes.extend(name.as_bytes().iter().chain(&[0]));
            }
        }
        starts.sort_unstable_by_key(|&start| &bytes[start..]);
        Ok(Self { bytes, starts, _memory: memory })
    }

    fn iter(&self) -> impl Iterator<Item = &OsStr> {
        let name = |&start: &usize| self.bytes[start..].split(|&byte| byte == 0).next();
        self.starts.iter().filter_map(name).map(OsStr::from_bytes)
    }
}
