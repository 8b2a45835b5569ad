//! Web archives (ISO 28500), and Common Crawl's WET files of their text.
//!
//! A document is a `response` that is HTML or text, or a `conversion`. It has the fields `id`, `url`,
//! `date` and `text`. Other records, such as requests and pictures, are passed over.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::UTF_8;
use memchr::memchr;

use super::parser::{Parsed, Parser, VisitNamed};
use super::spec::{Reading, Spec};
use super::{charset, markup};
use crate::Result;
use crate::io::encoding;
use crate::io::entry::{Layout, Unit};
use crate::io::framing::{Framing, content_length};
use crate::value::{Value, shown};

pub(super) const SPEC: Spec = Spec {
    name: "warc",
    extensions: &["warc", "wet"],
    described: ("each page in", "warc"),
    starts,
    has_fields: false,
    // A page is decompressed, decoded and stripped of its tags, each from the copy before.
    copies: 2,
    reading: Reading::Text {
        layout: |_| Ok(Layout { unit: Unit::Framed(Framing::Warc), ..Layout::default() }),
        parser: |_, wanted| {
            Box::new(WarcParser { largest: wanted.largest_record, text: Vec::new() })
        },
    },
};

fn starts(bytes: &[u8]) -> bool {
    matches!(bytes.strip_prefix(b"WARC/"), Some([b'0' | b'1', b'.', ..]))
}

/// The header lines of a WARC record or an HTTP message.
#[derive(Clone, Copy)]
struct Headers<'a>(&'a [u8]);

impl<'a> Headers<'a> {
    /// The headers at the start of `bytes`, and what follows the blank line after them.
    fn split(bytes: &'a [u8]) -> (Self, &'a [u8]) {
        let mut lines =
            Framing::LINES.split(bytes).map(|line| (line.len(), line.trim_ascii().is_empty()));
        let len: usize =
            lines.clone().take_while(|(_, is_blank)| !is_blank).map(|(len, _)| len).sum();
        let blank = lines.find(|(_, is_blank)| *is_blank).map_or(0, |(len, _)| len);
        (Self(&bytes[..len]), &bytes[len + blank..])
    }

    /// The value of the header `name`, or nothing. Ids and some writers' URLs lose their angle brackets.
    fn get(self, name: &str) -> &'a [u8] {
        let value = Framing::LINES.split(self.0).find_map(|line| {
            let (found, value) = line.split_at(memchr(b':', line)?);
            found.eq_ignore_ascii_case(name.as_bytes()).then(|| value[1..].trim_ascii())
        });
        match value.unwrap_or_default() {
            [b'<', inside @ .., b'>'] => inside,
            value => value,
        }
    }

    /// ClueWeb's records have the ids that TREC's judgments use.
    fn id(self) -> &'a [u8] {
        Some(self.get("WARC-TREC-ID"))
            .filter(|id| !id.is_empty())
            .unwrap_or_else(|| self.get("WARC-Record-ID"))
    }
}

struct WarcParser {
    largest: usize,
    text: Vec<u8>,
}

impl Parser for WarcParser {
    fn parse(&mut self, raw: &[u8]) -> Parsed {
        let (headers, content) = Headers::split(raw);
        if !starts(raw) {
            return Parsed::Misread(format!(
                "expected a WARC record, found {}; the length before may be wrong",
                shown(raw)
            ));
        } else if Framing::LINES.split(headers.0).filter_map(content_length).last()
            != Some(content.len() as u64)
        {
            return Parsed::Malformed("the record is cut short, or has no Content-Length".into());
        }
        self.text = Vec::new();
        let (http, body) = match &headers.get("WARC-Type").to_ascii_lowercase()[..] {
            b"conversion" => (Headers(b"Content-Type: text/plain"), content),
            b"response" if content.starts_with(b"HTTP/") => Headers::split(content),
            _ => return Parsed::Nothing,
        };
        let kinds = [http.get("Content-Type"), headers.get("WARC-Identified-Payload-Type")];
        let kind =
            kinds.into_iter().find(|it| !it.is_empty()).unwrap_or_default().to_ascii_lowercase();
        let is_html = kind.starts_with(b"text/html") || kind.starts_with(b"application/xhtml");
        if !is_html && !kind.starts_with(b"text/plain") {
            return Parsed::Nothing;
        }
        let mut body = match payload(http, body, self.largest) {
            Ok(body) => body,
            Err(why) => return Parsed::Malformed(why),
        };
        let declared = || is_html.then(|| charset::declared(&body[..body.len().min(8 << 10)]))?;
        let named = encoding::of(&body, charset::after(&kind, b"charset").or_else(declared));
        // No later step can be told a page's encoding, so its stray bytes are replaced, as in a browser.
        if let Cow::Owned(text) = named.unwrap_or(UTF_8).decode(&body).0 {
            body = text.into_bytes().into();
        }
        let body = crate::io::framing::without_bom(&body);
        self.text.reserve_exact(body.len());
        if is_html {
            markup::append_text(body, &mut self.text);
            // The outer tags have left spaces at both ends.
            self.text.truncate(self.text.trim_ascii_end().len());
            self.text.drain(..self.text.len() - self.text.trim_ascii_start().len());
        } else {
            self.text.extend(body)
        }
        Parsed::Record
    }

    fn members<'a>(&'a self, raw: &'a [u8], visit: VisitNamed<'_, 'a>) -> Result<()> {
        let (headers, _) = Headers::split(raw);
        let values = [
            headers.id(),
            headers.get("WARC-Target-URI"),
            headers.get("WARC-Date"),
            &self.text[..],
        ];
        let mut fields = ["id", "url", "date", "text"].into_iter().zip(values);
        fields.try_for_each(|(name, text)| visit(name.as_bytes(), Value::Text(text.into())))
    }

    fn document<'a>(&'a self, raw: &'a [u8]) -> Option<(Option<&'a [u8]>, &'a [u8])> {
        Some((Some(Headers::split(raw).0.id()), &self.text[..]))
    }
}

/// An HTTP `body` without its chunks and its compression, if that is at most `largest` bytes.
///
/// Crawlers cut long pages short, and some decode a body but keep its headers. So what can be
/// decoded is taken, and a body of which nothing can is taken as it is.
fn payload<'a>(http: Headers, body: &'a [u8], largest: usize) -> Result<Cow<'a, [u8]>, String> {
    let is_chunked = http.get("Transfer-Encoding").eq_ignore_ascii_case(b"chunked");
    let body: Cow<[u8]> =
        is_chunked.then(|| without_chunks(body)).flatten().map_or(body.into(), Cow::Owned);
    let decoder: Box<dyn Read> = match &http.get("Content-Encoding").to_ascii_lowercase()[..] {
        b"gzip" | b"x-gzip" => Box::new(flate2::bufread::GzDecoder::new(&body[..])),
        b"deflate" if body.starts_with(b"x") => {
            Box::new(flate2::bufread::ZlibDecoder::new(&body[..]))
        }
        b"deflate" => Box::new(flate2::bufread::DeflateDecoder::new(&body[..])),
        b"br" => Box::new(brotli_decompressor::Decompressor::new(&body[..], 4 << 10)),
        b"zstd" => {
            Box::new(zstd::Decoder::with_buffer(&body[..]).map_err(|error| error.to_string())?)
        }
        _ => Box::new(std::io::empty()),
    };
    let mut decoded = Vec::new();
    let _ = decoder.take(largest as u64 + 1).read_to_end(&mut decoded);
    match decoded.len() {
        len if len > largest => {
            Err("decompressed, the page is over an eighth of --mem; raise that".into())
        }
        0 => Ok(body),
        _ => Ok(decoded.into()),
    }
}

/// The joined chunks of `body`, unless it does not start with one.
fn without_chunks(mut body: &[u8]) -> Option<Vec<u8>> {
    let chunks = std::iter::from_fn(|| {
        let line = body.split_off(..memchr(b'\n', body)? + 1)?;
        let size = str::from_utf8(line).ok()?.split(';').next()?.trim();
        let chunk = body.split_off(..usize::from_str_radix(size, 16).ok()?.min(body.len()))?;
        body = body.strip_prefix(b"\r\n").unwrap_or(body);
        Some(chunk)
    });
    chunks.fold(None, |joined: Option<Vec<u8>>, chunk| {
        let mut joined = joined.unwrap_or_default();
        joined.extend(chunk);
        Some(joined)
    })
}
