//! Keeps the control characters of documents from acting on a terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

/// Passes bytes on. To a terminal it spells out control characters other than tab and line feed,
/// in JSON's notation, and replaces what is not UTF-8.
pub struct EscapeControls<W> {
    out: W,
    on_terminal: bool,
    /// What is still to be shown: the start of a character, or a return before its line feed.
    held: Vec<u8>,
}

impl<W: Write> EscapeControls<W> {
    /// `out` writes to `path`, or else to standard output.
    pub fn new(out: W, path: Option<&Path>) -> Self {
        let on_terminal = match path.filter(|&path| path != Path::new("-")) {
            Some(path) => names_a_terminal(path),
            None => io::stdout().is_terminal(),
        };
        EscapeControls { out, on_terminal, held: Vec::new() }
    }

    /// Passes all bytes on as they are, as GNU's tools do.
    pub fn never(out: W, _: Option<&Path>) -> Self {
        EscapeControls { out, on_terminal: false, held: Vec::new() }
    }

    /// Whether it changes anything.
    pub fn escapes(&self) -> bool {
        self.on_terminal
    }

    /// Whether it writes to a terminal, and `NO_COLOR` is not set.
    pub fn shows_colour(&self) -> bool {
        self.on_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }

    /// Writes `text` in a `style`, which is a terminal's escape sequence.
    pub fn write_styled(&mut self, style: &str, text: &[u8]) -> io::Result<()> {
        self.out.write_all(style.as_bytes())?;
        self.write_all(text)?;
        self.out.write_all(b"\x1b[0m")
    }

    /// Writes `text`, which stands out if it [shows colour](Self::shows_colour).
    pub fn highlight(&mut self, text: &str) -> io::Result<()> {
        match self.shows_colour() {
            true => self.write_styled("\x1b[1;31m", text.as_bytes()),
            false => self.write_all(text.as_bytes()),
        }
    }

    /// The destination. All that was written has reached it, if it ended with a line feed.
    pub fn into_inner(self) -> W {
        self.out
    }
}

/// Whether `path` leads to a terminal, as `/dev/stdout` and `/dev/tty` may.
fn names_a_terminal(path: &Path) -> bool {
    // Only a device is opened to ask it: closing a named pipe could end its reader's input.
    let open = || File::options().write(true).custom_flags(libc::O_NOCTTY).open(path);
    path.metadata().is_ok_and(|file| file.file_type().is_char_device())
        && open().is_ok_and(|device| device.is_terminal())
}

impl<W: Write> Write for EscapeControls<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.on_terminal {
            return self.out.write(bytes);
        }
        self.held.extend_from_slice(bytes);
        let unfinished = match self.held.utf8_chunks().last() {
            Some(last) if !last.invalid().is_empty() => last.invalid().len(),
            _ => usize::from(self.held.ends_with(b"\r")),
        };
        let ready = self.held.len() - unfinished;
        for c in String::from_utf8_lossy(&self.held[..ready]).replace("\r\n", "\n").chars() {
            match c.is_control() && !matches!(c, '\t' | '\n') {
                true => write!(self.out, "\\u{:04x}", u32::from(c))?,
                false => write!(self.out, "{c}")?,
            }
        }
        self.held.drain(..ready);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out_however_the_writes_are_cut() {
        let text = b"a\x1b[2J\xc2\x9b\x9b\xe9\x9b\xa8\r\x07\tb\r\n";
        for size in 1..text.len() {
            let mut escaped =
                EscapeControls { out: Vec::new(), on_terminal: true, held: Vec::new() };
            text.chunks(size).for_each(|piece| escaped.write_all(piece).unwrap());
            let shown = String::from_utf8(escaped.into_inner()).unwrap();
            assert_eq!(shown, "a\\u001b[2J\\u009b\u{fffd}雨\\u000d\\u0007\tb\n");
        }
    }
}
