//! The text of TREC's SGML, whose authors did not escape `<`.
//!
//! A browser takes all from `a<b` to the next `>` for a tag. Here only what is spelled like a tag is
//! one, and becomes a space. The rest is text, so a doubt can add a word but never lose one.

use memchr::{memchr, memchr_iter, memchr2};

use super::markup;

/// Appends the text of `sgml` to `text`.
pub(super) fn append_text(sgml: &[u8], text: &mut Vec<u8>) {
    for piece in pieces(sgml) {
        match piece {
            SgmlPiece::Text(run) if memchr2(b'&', b'\r', run).is_some() => {
                markup::append_text(run, text)
            }
            SgmlPiece::Text(run) | SgmlPiece::Literal(run) => text.extend_from_slice(run),
            SgmlPiece::Tag(_) | SgmlPiece::Hidden => text.push(b' '),
        }
    }
}

/// The start and end tags of `sgml`, less those in comments and scripts.
pub(super) fn tags(sgml: &[u8]) -> impl Iterator<Item = SgmlTag<'_>> {
    pieces(sgml).filter_map(|piece| if let SgmlPiece::Tag(tag) = piece { Some(tag) } else { None })
}

enum SgmlPiece<'a> {
    /// Text without a `<`, in which entities stand for characters.
    Text(&'a [u8]),
    Literal(&'a [u8]),
    Tag(SgmlTag<'a>),
    /// A comment, a declaration, a script or a style.
    Hidden,
}

fn pieces(mut rest: &[u8]) -> impl Iterator<Item = SgmlPiece<'_>> {
    // What was sought in vain is not sought again, which would take quadratic time.
    let mut absent = Vec::new();
    std::iter::from_fn(move || {
        let mut end_of = |from: usize, closing: &'static [u8]| {
            let end = (!absent.contains(&closing)).then(|| find(&rest[from..], closing))?;
            absent.extend(end.is_none().then_some(closing));
            Some(from + end? + closing.len())
        };
        let (piece, len) = if *rest.first()? != b'<' {
            let len = memchr(b'<', rest).unwrap_or(rest.len());
            (SgmlPiece::Text(&rest[..len]), len)
        } else if let Some(tag) = SgmlTag::at_start(rest) {
            let hidden = [&b"</script>"[..], b"</style>"]
                .into_iter()
                .find(|end| tag.opens(&end[2..end.len() - 1]));
            let end = hidden.and_then(|closing| end_of(tag.len, closing));
            end.map_or((SgmlPiece::Tag(tag), tag.len), |end| (SgmlPiece::Hidden, end))
        } else if let Some(end) = rest.starts_with(b"<!--").then(|| end_of(2, b"-->")).flatten() {
            (SgmlPiece::Hidden, end)
        } else if let Some(end) =
            rest.starts_with(b"<![CDATA[").then(|| end_of(9, b"]]>")).flatten()
        {
            (SgmlPiece::Literal(&rest[9..end - 3]), end)
        } else if let Some(inside @ [b'!' | b'?', b'A'..=b'Z' | b'a'..=b'z', ..]) = bracketed(rest)
        {
            (SgmlPiece::Hidden, inside.len() + 2)
        } else {
            (SgmlPiece::Literal(b"<"), 1)
        };
        rest = &rest[len..];
        Some(piece)
    })
}

/// Where `needle` first is, in any letter case. Its first byte is no letter.
fn find(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    let is_there = |at: &usize| {
        bytes[*at..].get(..needle.len()).is_some_and(|it| it.eq_ignore_ascii_case(needle))
    };
    memchr_iter(needle[0], bytes).find(is_there)
}

/// What lies between the `<` that starts `bytes` and the next `>`, if no other `<` does.
fn bracketed(bytes: &[u8]) -> Option<&[u8]> {
    let rest = bytes.strip_prefix(b"<")?;
    memchr2(b'<', b'>', rest).filter(|&end| rest[end] == b'>').map(|end| &rest[..end])
}

#[derive(Clone, Copy)]
pub(super) struct SgmlTag<'a> {
    name: &'a [u8],
    attributes: &'a [u8],
    is_start: bool,
    len: usize,
}

impl<'a> SgmlTag<'a> {
    /// The tag that `bytes` start with. `<b and c>` and `<owl@example.org>` are none.
    pub fn at_start(bytes: &'a [u8]) -> Option<Self> {
        let inside = bracketed(bytes)?;
        let (name, attributes) = split_name(inside.strip_prefix(b"/").unwrap_or(inside));
        let is_start = !inside.starts_with(b"/") && !inside.ends_with(b"/");
        let attributes = attributes.strip_suffix(b"/").unwrap_or(attributes);
        let (mut rest, mut bare, mut valued) = (attributes, 0, 0);
        while !rest.trim_ascii().is_empty() {
            let (_, value) = take_attribute(&mut rest)?;
            *(if value.is_some() { &mut valued } else { &mut bare }) += 1;
        }
        (name.first()?.is_ascii_alphabetic() && bare <= valued + 1).then_some(Self {
            name,
            attributes,
            is_start,
            len: inside.len() + 2,
        })
    }

    pub fn is_called(&self, name: &[u8]) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    fn opens(&self, name: &[u8]) -> bool {
        self.is_start && self.is_called(name)
    }

    /// The value of the attribute called `wanted`, without its quotes.
    pub fn attribute(mut self, wanted: &[u8]) -> Option<&'a [u8]> {
        let mut all = std::iter::from_fn(|| take_attribute(&mut self.attributes));
        all.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?.1
    }
}

fn split_name(bytes: &[u8]) -> (&[u8], &[u8]) {
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-:.".contains(byte);
    bytes.split_at(bytes.iter().take_while(is_name).count())
}

/// Takes `name`, `name=value` or `name="value"`.
fn take_attribute<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], Option<&'a [u8]>)> {
    let (name, rest) = split_name(bytes.trim_ascii_start());
    let value = rest.trim_ascii_start().strip_prefix(b"=").map(<[u8]>::trim_ascii_start);
    let (value, rest) = match value {
        None => (None, rest),
        Some([quote @ (b'"' | b'\''), inside @ ..]) => {
            let end = memchr(*quote, inside)?;
            (Some(&inside[..end]), &inside[end + 1..])
        }
        Some(value) => {
            let (value, rest) =
                value.split_at(value.iter().take_while(|it| !it.is_ascii_whitespace()).count());
            (Some(value), rest)
        }
    };
    *bytes = rest;
    (!name.is_empty()).then_some((name, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_spelled_like_markup_is_dropped() {
        for (sgml, expected) in [
            ("a<b>c</B>d<F P=105>e<td nowrap>f<br/>g", "a c d e f g"),
            ("if a<b holds.\nThe wren sings.\n</TEXT>", "if a<b holds.\nThe wren sings.\n "),
            ("a<b and c>d, 1 <= m <3>", "a<b and c>d, 1 <= m <3>"),
            (
                "<owl@example.org> <http://a.example/x> <b it's> <",
                "<owl@example.org> <http://a.example/x> <b it's> <",
            ),
            ("caf&eacute; &lt;p&gt; <![CDATA[<b>&amp;]]>", "café <p> <b>&amp;"),
            ("a<!-- <p>b --->c<!DOCTYPE x><?xml v='1'?>d", "a c  d"),
            ("a<SCRIPT>if (x<y) f('</p>')</Script>b<style>p {}</style>c", "a b c"),
            ("a<!-- b <script>c <![CDATA[d", "a<!-- b  c <![CDATA[d"),
        ] {
            let mut text = Vec::new();
            append_text(sgml.as_bytes(), &mut text);
            assert_eq!(String::from_utf8(text).unwrap(), expected, "{sgml}");
        }
    }
}
