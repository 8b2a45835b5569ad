//! The line numbers of documents that are the lines of a file.
//!
//! A *run* is a stretch of documents that are consecutive lines of one file, or that are no lines
//! at all. The section lists where each starts, so a log of any length takes one entry.

/// The first document of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct RunStart {
    pub doc: u32,
    /// Its line's number, from 1. It is 0 in a run of documents that are not lines.
    pub line: u64,
    /// Whether the run before has earlier lines of the same file.
    pub is_same_file: bool,
}

impl RunStart {
    pub const BYTES: usize = 12;

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let word = self.line << 1 | u64::from(self.is_same_file);
        bytemuck::cast([self.doc, word as u32, (word >> 32) as u32].map(u32::to_le))
    }

    pub fn from_bytes(bytes: [u8; Self::BYTES]) -> RunStart {
        let [doc, low, high] = bytemuck::cast::<_, [u32; 3]>(bytes).map(u32::from_le);
        let word = u64::from(high) << 32 | u64::from(low);
        RunStart { doc, line: word >> 1, is_same_file: word & 1 == 1 }
    }
}

/// The name of the file in a line's id, which is `name#offset`.
pub(crate) fn file_of_line(id: &[u8]) -> &[u8] {
    &id[..memchr::memrchr(b'#', id).unwrap_or(id.len())]
}
