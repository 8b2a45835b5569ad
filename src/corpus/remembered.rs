//! A corpus's options as a list of flags, which an index stores so that `add` reads as the build did.
//!
//! Every option that decides which documents a corpus has belongs in [`Options::flags`] and in
//! [`Options::with_flag`].

use super::options::Options;
use crate::{Error, Result};

/// The flags that are about a record's fields. The others are about files and their bytes.
const OF_FIELDS: [&str; 4] = ["--id-field", "--text-field", "--type", "--where"];

impl Options {
    /// The options that are not at their defaults. A flag that repeats has a pair for each value.
    pub(crate) fn flags(&self) -> Vec<(String, String)> {
        let mut flags = Vec::new();
        let mut add = |flag: &str, value: &str| flags.push((flag.to_owned(), value.to_owned()));
        self.format.iter().for_each(|format| add("--format", format.name()));
        self.globs.iter().for_each(|glob| add("--glob", glob));
        self.encoding.iter().for_each(|encoding| add("--encoding", encoding.name()));
        self.wanted
            .header
            .iter()
            .for_each(|&has| add(if has { "--header" } else { "--no-header" }, ""));
        self.skip_errors.then(|| add("--on-error", "skip"));
        self.wanted.id.iter().for_each(|name| add("--id-field", name));
        self.wanted.text.iter().for_each(|name| add("--text-field", name));
        self.types.iter().for_each(|(name, given)| add("--type", &format!("{name}={given}")));
        self.filters.iter().for_each(|filter| add("--where", &filter.query));
        flags.retain(|(flag, _)| self.takes(flag));
        flags
    }

    pub(crate) fn with_flag(self, flag: &str, value: &str) -> Result<Self> {
        Ok(match flag {
            "--format" => self.format(value.parse()?),
            "--glob" => self.glob(value),
            "--encoding" => self.encoding(value)?,
            "--header" => self.header(),
            "--no-header" => self.no_header(),
            "--on-error" if matches!(value, "skip" | "fail") => self.skip_errors(value == "skip"),
            "--on-error" => return Err(Error::invalid("--on-error is fail or skip")),
            "--id-field" => self.id_field(value),
            "--text-field" => self.text_field(value),
            "--where" => self.filter(value)?,
            "--type" => self.parse_type(value)?,
            _ => {
                let why = format!("the index was read with {flag}, which this version lacks");
                return Err(Error::invalid(why).hint("upgrade extsort-mr"));
            }
        })
    }

    /// Takes each of an index's `remembered` flags that these options do not give themselves.
    pub(crate) fn or_flags<'a>(
        mut self,
        remembered: impl IntoIterator<Item = &'a (String, String)>,
    ) -> Result<Self> {
        let mut given: Vec<_> = self.flags().into_iter().map(|(flag, _)| flag).collect();
        given.extend(self.says_on_error.then(|| "--on-error".into()));
        given.extend(
            self.wanted.header.iter().flat_map(|_| ["--header".into(), "--no-header".into()]),
        );
        // A glob that takes other files should not bring in those that were kept out, which may be private.
        let keeps_exclusions = !self.globs.iter().any(|glob| glob == "*" || glob.starts_with('!'));
        for (flag, value) in remembered {
            if self.takes(flag) && !given.contains(flag) {
                self = self.with_flag(flag, value)?;
                self.inherited.push(flag.clone());
            } else if self.takes(flag)
                && flag == "--glob"
                && value.starts_with('!')
                && keeps_exclusions
            {
                self = self.glob(value);
            }
        }
        Ok(self)
    }

    /// Whether `flag` was given for another corpus. It is then no mistake if it does not apply to a file.
    pub(super) fn inherits(&self, flag: &str) -> bool {
        self.inherited.iter().any(|inherited| inherited == flag)
    }

    /// Python's objects are no file: the package chooses how they cross, and the user only their fields.
    fn takes(&self, flag: &str) -> bool {
        self.first_number.is_none() || OF_FIELDS.contains(&flag)
    }
}
