//! Bytes into UTF-8.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memchr;

use super::entry::Entry;
use super::framing::Framing;
use super::host::Host;
use super::probe::{Decompress, Probe};
use super::reader::Reader;
use crate::Result;

type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// The encoding of a file that starts with `head`, unless it is UTF-8. A byte-order mark wins.
pub(crate) fn of(head: &[u8], given: Option<&'static Encoding>) -> Option<&'static Encoding> {
    Encoding::for_bom(head).map(|(marked, _)| marked).or(given).filter(|&found| found != UTF_8)
}

/// Whether `head` has a zero in every other byte, as ASCII does in the wider encodings. No such
/// text starts with four zeros, but a log does that was truncated while its writer kept its place.
pub(crate) fn is_wide(head: &[u8]) -> bool {
    let every_other_is_nul =
        |from: usize| head.len() >= 8 && (0..4).all(|at| head[from + 2 * at] == 0);
    (every_other_is_nul(0) || every_other_is_nul(1)) && !head.starts_with(&[0; 4])
}

/// The text behind the decompressed `bytes` of the file `entry`.
pub(super) fn decode<'a>(bytes: Bytes<'a>, entry: &Entry) -> Bytes<'a> {
    match (Encoding::for_label(entry.encoding.as_bytes()), entry.framing()) {
        (None, _) => bytes,
        (Some(encoding), Some(Framing::Lines { terminator })) if entry.layout.is_plain_text => {
            Box::new(WithOffsets {
                bytes: BufReader::new(bytes),
                decoder: Some(encoding.new_decoder()),
                terminator,
                text: io::Cursor::default(),
                offset: 0,
                at_line_start: true,
                expects_high_byte: false,
            })
        }
        (encoding, _) => Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).build(bytes)),
    }
}

/// Takes off the front of a decoded `line` the offset that it has in its file.
pub(crate) fn take_offset(line: &[u8]) -> Option<(u64, usize)> {
    let space = memchr(b' ', line)?;
    Some((str::from_utf8(&line[..space]).ok()?.parse().ok()?, space + 1))
}

/// Decodes lines, and puts before each its offset in the file and a space. Offsets are part of the
/// lines' ids, and cannot be told from the decoded text.
struct WithOffsets<'a> {
    bytes: BufReader<Bytes<'a>>,
    /// `None` after the last byte.
    decoder: Option<Decoder>,
    terminator: u8,
    text: io::Cursor<Vec<u8>>,
    offset: u64,
    at_line_start: bool,
    /// Whether the last byte was the first half of a terminator in UTF-16LE, or looked like it.
    expects_high_byte: bool,
}

impl WithOffsets<'_> {
    /// Decodes up to the next byte that could end a line.
    fn decode_more(&mut self) -> io::Result<()> {
        let Some(decoder) = &mut self.decoder else { return Ok(()) };
        let (bytes, text) = (self.bytes.fill_buf()?, self.text.get_mut());
        let len = match std::mem::take(&mut self.expects_high_byte) {
            true => bytes.len().min(1),
            false => memchr(self.terminator, bytes).map_or(bytes.len(), |at| at + 1),
        };
        let (piece, is_last) = (&bytes[..len], len == 0);
        self.expects_high_byte =
            decoder.encoding() == UTF_16LE && piece.ends_with(&[self.terminator]);
        if self.at_line_start && !is_last {
            write!(text, "{} ", self.offset)?;
        }
        let start = text.len();
        text.resize(start + decoder.max_utf8_buffer_length(len).unwrap_or(0), 0);
        let (_, _, written, _) = decoder.decode_to_utf8(piece, &mut text[start..], is_last);
        text.truncate(start + written);
        self.at_line_start = text[start..].ends_with(&[self.terminator]);
        self.offset += len as u64;
        self.bytes.consume(len);
        self.decoder.take_if(|_| is_last);
        Ok(())
    }
}

impl Read for WithOffsets<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() && self.decoder.is_some() {
            self.text.get_mut().clear();
            self.text.set_position(0);
            self.decode_more()?;
        }
        self.text.read(buffer)
    }
}

impl<'a> Reader<'a> {
    /// Reads the lines of `bytes`, which are UTF-8 or what a byte-order mark says.
    pub fn text(bytes: impl Read + Send + 'a, name: String) -> Self {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Self::new(Box::new(text), name, Framing::LINES, usize::MAX)
    }

    /// The same for a file, which may be compressed, or `-` for standard input. The budget covers
    /// the decompressor.
    pub fn open_text(host: &dyn Host, path: &Path) -> Result<Self> {
        let mut probe = Probe::look(host, path, Decompress::ByBytes)?;
        let memory = host.budget().reserve("a decompressor", probe.entry.memory)?;
        if probe.entry.size().is_some() {
            probe.refuse_foreign(|_| true)?;
        }
        let name = probe.entry.shown().to_string();
        let mut reader = Self::text(probe.into_bytes()?, name);
        reader.decoder_memory = Some(memory);
        Ok(reader)
    }
}
