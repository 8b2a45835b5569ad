//! Where scratch files go.

use std::ops::Deref;
use std::path::PathBuf;

/// One directory or more.
#[derive(Clone)]
pub(crate) struct ScratchDirs(Vec<PathBuf>);

impl ScratchDirs {
    /// `dirs`, or these if there are none.
    pub fn replaced_by(self, dirs: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        let dirs: Vec<_> = dirs.into_iter().map(Into::into).collect();
        if dirs.is_empty() { self } else { Self(dirs) }
    }
}

impl Default for ScratchDirs {
    /// `$TMPDIR`, or else `/var/tmp`, because `/tmp` is often RAM.
    fn default() -> Self {
        let named = std::env::var_os("TMPDIR").filter(|dir| !dir.is_empty());
        Self(vec![named.map_or("/var/tmp".into(), PathBuf::from)])
    }
}

impl Deref for ScratchDirs {
    type Target = [PathBuf];

    fn deref(&self) -> &[PathBuf] {
        &self.0
    }
}
