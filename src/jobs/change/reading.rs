//! How a change reads its files: as the index's build did, except where the user says otherwise.

use crate::index::Index;
use crate::{Error, Result, corpus, jobs};

/// The options for `add`. Skipping bad records was a choice about the build's files, and is not taken over.
pub(super) fn for_add(index: &Index, options: &corpus::Options) -> Result<corpus::Options> {
    let mut options = own_options(index, options)?;
    options.is_addition = true;
    let flags = index.schema().reading.iter();
    options.or_flags(flags.filter(|(flag, _)| flag != "--on-error" && !flag.starts_with('?')))
}

/// The options for `add --sync`, which stands in for a build.
pub(super) fn for_sync(index: &Index, options: &corpus::Options) -> Result<corpus::Options> {
    let (flags, given) = (&index.schema().reading, options.flags());
    let mut unsettled = flags.iter().filter_map(|(flag, _)| flag.strip_prefix('?'));
    if let Some(flag) = unsettled.find(|flag| given.iter().all(|(other, _)| other != flag)) {
        let why = format!(
            "{} joins indexes that were read with different {flag}",
            index.path().display()
        );
        return Err(Error::invalid(why).hint(format_args!("give the {flag} to keep from now on")));
    }
    own_options(index, options)?.or_flags(flags.iter().filter(|(flag, _)| !flag.starts_with('?')))
}

fn own_options(index: &Index, options: &corpus::Options) -> Result<corpus::Options> {
    // The index may lie in the directory that it follows.
    let mut options = options.clone().leave_out(index.path());
    if options.first_number.is_some() {
        options = options.numbered_from(index.next_number()?);
    }
    jobs::index::reading(index.schema(), options)
}
