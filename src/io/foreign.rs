//! Files that are not text, known by their first bytes or their names, so that they are never read
//! as if they were.

use std::fmt;
use std::path::Path;

/// A kind of file that no reader of text should be given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Foreign {
    what: &'static str,
    advice: &'static str,
    /// Marks that identify it, each at an offset.
    marks: &'static [(usize, &'static [u8])],
    /// The endings of its names.
    suffixes: &'static [&'static str],
}

const DECOMPRESS: &str = "decompress it first, or into a pipe";
const UNPACK: &str = "unpack it and name the directory";
const CONVERT: &str = "convert it to Parquet, CSV or JSON lines";

const fn kind(
    what: &'static str,
    advice: &'static str,
    marks: &'static [(usize, &'static [u8])],
    suffixes: &'static [&'static str],
) -> Foreign {
    Foreign { what, advice, marks, suffixes }
}

#[rustfmt::skip]
const KINDS: &[Foreign] = &[
    kind("compressed with Unix compress (.Z)", DECOMPRESS, &[(0, b"\x1f\x9d")], &["z"]),
    kind("compressed with pack or LZH", DECOMPRESS, &[(0, b"\x1f\x1e"), (0, b"\x1f\xa0")], &[]),
    kind("compressed with zlib's deflate", DECOMPRESS, &[(0, b"x\x01"), (0, b"x^"), (0, b"x\x9c"), (0, b"x\xda")], &["deflate", "zlib", "zz"]),
    kind("compressed with LZ4", DECOMPRESS, &[(0, b"\x04\x22\x4d\x18"), (0, b"\x02\x21\x4c\x18")], &["lz4"]),
    kind("compressed with Snappy", DECOMPRESS, &[(0, b"\xff\x06\0\0sNaPpY"), (0, b"\x82SNAPPY\0")], &["snappy", "sz"]),
    kind("compressed with Brotli", DECOMPRESS, &[], &["br"]),
    kind("compressed with LZMA", DECOMPRESS, &[(0, b"]\0\0")], &["lzma"]),
    kind("compressed with lzip", DECOMPRESS, &[(0, b"LZIP\x01")], &["lz"]),
    kind("compressed with LZO", DECOMPRESS, &[(0, b"\x89LZO\0")], &["lzo", "lzo_deflate"]),
    // These reach here inside another compression, or in a library built without `jobs`.
    kind("compressed with gzip", DECOMPRESS, &[(0, b"\x1f\x8b\x08")], &[]),
    kind("compressed with zstd", DECOMPRESS, &[(0, b"\x28\xb5\x2f\xfd")], &[]),
    kind("compressed with bzip2", DECOMPRESS, &[(4, b"1AY&SY")], &[]),
    kind("compressed with xz", DECOMPRESS, &[(0, b"\xfd7zXZ\0")], &[]),
    kind("a zip archive or a workbook", "unpack it, or save it as CSV", &[(0, b"PK\x03\x04")], &["zip", "xlsx", "ods", "docx"]),
    kind("an Office document", "save it as CSV or text", &[(0, b"\xd0\xcf\x11\xe0")], &["xls", "doc"]),
    kind("a tar archive", UNPACK, &[(257, b"ustar")], &["tar"]),
    kind("a 7-Zip or RAR archive", UNPACK, &[(0, b"7z\xbc\xaf"), (0, b"Rar!\x1a")], &["7z", "rar"]),
    kind("a Parquet file", "name it .parquet for the commands that read records, such as sort --by", &[(0, b"PAR1")], &["parquet"]),
    kind("a Feather or Arrow file", CONVERT, &[(0, b"ARROW1"), (0, b"FEA1")], &["feather", "arrow", "arrows"]),
    kind("an ORC file", CONVERT, &[(0, b"ORC")], &["orc"]),
    kind("an Avro file", CONVERT, &[(0, b"Obj\x01")], &["avro"]),
    kind("a Hadoop sequence file", CONVERT, &[(0, b"SEQ\x06")], &["seq"]),
    kind("an SQLite database", CONVERT, &[(0, b"SQLite format 3\0")], &["sqlite", "db"]),
    kind("a NumPy, HDF5 or pickle file", CONVERT, &[(0, b"\x93NUMPY"), (0, b"\x89HDF"), (0, b"\x80\x04\x95"), (0, b"\x80\x05\x95")], &["npy", "h5", "pkl"]),
    kind("an index", "`merge` joins indexes, and `export` writes one as text", &[(0, b"\x89XSMRIDX")], &["idx"]),
    kind("a CIFF export of an index", "give the documents that it was made from", &[], &["ciff"]),
];

const PDF: Foreign = kind("a PDF file", "extract its text first", &[], &["pdf"]);
const BINARY: Foreign = kind("binary data, not text", "convert it to text first", &[], &[]);

impl Foreign {
    /// How many of a file's first bytes are judged.
    pub const SAMPLE: usize = 4096;

    /// What the file at `path` is, if its first bytes, `head`, are not text.
    pub fn of(path: &Path, head: &[u8]) -> Option<Self> {
        let head = &head[..head.len().min(Self::SAMPLE)];
        if head.starts_with(b"%PDF-") {
            return Some(PDF);
        }
        // A mark such as `ORC` can start a text too, so there must be bytes that text does not have.
        // Counted in this way, it takes vector instructions.
        let is_control = |byte: u8| (byte < 9) | ((14..32).contains(&byte) & (byte != 27));
        let controls: u16 = head.iter().map(|&byte| u16::from(is_control(byte))).sum();
        let is_utf8 = str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none());
        if controls == 0 && is_utf8 {
            return None;
        }
        let is_marked = |kind: &&Self| {
            // Of the marks, only the short printable ones could start a text in a legacy encoding.
            kind.marks.iter().any(|&(at, mark)| {
                head.get(at..at + mark.len()) == Some(mark)
                    && (controls > 0 || mark.len() > 4 || !mark.is_ascii())
                    && (!is_utf8 || head.contains(&0) || mark.len() > 3)
            })
        };
        // One byte in ten of compressed data is a control character.
        let is_dense = !is_utf8 && controls >= 4 && usize::from(controls) * 20 >= head.len();
        let named = || KINDS.iter().find(|kind| kind.is_named(path));
        KINDS.iter().find(is_marked).or_else(named).copied().or(is_dense.then_some(BINARY))
    }

    /// Whether `path` ends as the names of such files do.
    pub fn is_named(&self, path: &Path) -> bool {
        path.extension().is_some_and(|it| self.suffixes.iter().any(|s| it.eq_ignore_ascii_case(s)))
    }

    /// Whether it is a compression, which could have text behind it.
    pub fn is_compression(&self) -> bool {
        self.advice == DECOMPRESS
    }

    /// Whether it is more than a guess from the kinds of bytes.
    pub fn is_known(&self) -> bool {
        self.what != BINARY.what
    }
}

impl fmt::Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it is {}; {}", self.what, self.advice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_starts_like_a_mark_is_text() {
        let texts: [&[u8]; 6] = [
            b"ORCHARD\n",
            b"ORCH\xc9E\n",
            b"x^2\n",
            b"x\x01y\x01z\n",
            b"PAR1 is a gene\n",
            b"\x1b[1mbold\x1b[0m caf\xe9\n",
        ];
        for text in texts {
            assert!(Foreign::of(Path::new("a"), text).is_none(), "{}", text.escape_ascii());
        }
        assert!(Foreign::of(Path::new("words.br"), b"uma coruja\n").is_none());
    }
}
