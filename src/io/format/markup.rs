//! The text of HTML, as a browser shows it: entities are decoded; comments, scripts, styles and
//! what else is never shown are dropped; and a tag becomes a space, unless it can stand inside a word.

use std::ops::Range;
use std::sync::LazyLock;

use html5gum::{Emitter, State, Tokenizer};

/// Appends the text of `html` to `text`.
pub(super) fn append_text(html: &[u8], text: &mut Vec<u8>) {
    append_page(html, text);
}

/// The same, and returns where in `text` the page's title is.
pub(super) fn append_page(html: &[u8], text: &mut Vec<u8>) -> Option<Range<usize>> {
    let (mut title, tag) = (None, Vec::new());
    let emitter = TextEmitter {
        text,
        title: &mut title,
        tag,
        opens: false,
        inside: None,
        templates: 0,
        pictures: 0,
    };
    Tokenizer::new_with_emitter(html, emitter).for_each(drop);
    title.map(|title| title.start..title.end.min(text.len()))
}

/// An element that holds no tags: its name, how its content is read, and whether that is shown.
type Verbatim = (&'static [u8], State, bool);

const VERBATIM: [Verbatim; 9] = [
    (b"iframe", State::RawText, false),
    (b"noembed", State::RawText, false),
    (b"noframes", State::RawText, false),
    (b"script", State::ScriptData, false),
    (b"style", State::RawText, false),
    (b"title", State::RcData, true),
    (b"textarea", State::RcData, true),
    (b"xmp", State::RawText, true),
    (b"plaintext", State::PlainText, true),
];

/// Whether an element only styles or links text, so that `<b>H</b>ello` is one word.
fn is_inline(name: &[u8]) -> bool {
    const NAMES: &str = "a span b i code em strong font sub sup u s small big tt abbr acronym bdi \
                         bdo cite data del dfn ins kbd mark nobr samp strike time var wbr";
    static SET: LazyLock<Vec<&[u8]>> =
        LazyLock::new(|| NAMES.split(' ').map(str::as_bytes).collect());
    SET.contains(&name)
}

/// Longer than any name above, so that a name cut to this length matches none of them.
const NAME_LIMIT: usize = 10;

/// Writes straight into the document's text. The crate's own emitters would keep further copies of
/// strings, attributes and comments, which can be as large as the file.
struct TextEmitter<'a> {
    text: &'a mut Vec<u8>,
    /// The first title. Its end is `usize::MAX` until it is closed.
    title: &'a mut Option<Range<usize>>,
    tag: Vec<u8>,
    opens: bool,
    inside: Option<Verbatim>,
    /// How many `<template>` elements are open. Nothing in one is shown.
    templates: usize,
    /// How many `<svg>` elements are open. A title in one is not the page's.
    pictures: usize,
}

impl Emitter for TextEmitter<'_> {
    type Token = ();

    fn emit_string(&mut self, string: &[u8]) {
        if self.templates == 0 && self.inside.is_none_or(|(.., is_shown)| is_shown) {
            self.text.extend_from_slice(string);
        }
    }

    fn init_start_tag(&mut self) {
        self.tag.clear();
        self.opens = true;
    }

    fn init_end_tag(&mut self) {
        self.tag.clear();
        self.opens = false;
    }

    fn push_tag_name(&mut self, name: &[u8]) {
        self.tag.extend(name.iter().take(NAME_LIMIT - self.tag.len()));
    }

    fn set_self_closing(&mut self) {
        // The element is empty, so it neither opens nor closes any.
        if !is_inline(&self.tag) {
            self.tag.clear();
        }
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        self.text.extend((!is_inline(&self.tag)).then_some(b' '));
        let step = if self.opens { 1 } else { -1 };
        match (&self.tag[..], &mut *self.title) {
            (b"template", _) => self.templates = self.templates.saturating_add_signed(step),
            (b"svg", _) => self.pictures = self.pictures.saturating_add_signed(step),
            (b"title", Some(title)) => title.end = title.end.min(self.text.len()),
            (b"title", none) if self.opens && self.templates + self.pictures == 0 => {
                *none = Some(self.text.len()..usize::MAX);
            }
            _ => {}
        }
        self.inside = VERBATIM.into_iter().find(|(name, ..)| self.opens && *name == self.tag);
        self.inside.map(|(_, state, _)| state)
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        !self.opens && self.inside.is_some_and(|(name, ..)| name == self.tag)
    }

    /// Makes `<![CDATA[...]]>` text, as it is in XHTML.
    fn adjusted_current_node_present_but_not_in_html_namespace(&mut self) -> bool {
        true
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn pop_token(&mut self) -> Option<()> {
        None
    }

    fn emit_current_doctype(&mut self) {
        self.text.push(b' ');
    }

    fn emit_current_processing_instruction(&mut self) {
        self.text.push(b' ');
    }

    fn emit_current_comment(&mut self) {}
    fn emit_eof(&mut self) {}
    fn emit_error(&mut self, _: html5gum::Error) {}
    fn init_attribute(&mut self) {}
    fn init_comment(&mut self) {}
    fn init_doctype(&mut self) {}
    fn init_processing_instruction(&mut self) {}
    fn push_attribute_name(&mut self, _: &[u8]) {}
    fn push_attribute_value(&mut self, _: &[u8]) {}
    fn push_comment(&mut self, _: &[u8]) {}
    fn push_doctype_name(&mut self, _: &[u8]) {}
    fn push_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn push_processing_instruction_data(&mut self, _: &[u8]) {}
    fn push_processing_instruction_target(&mut self, _: &[u8]) {}
    fn set_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn set_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn set_force_quirks(&mut self) {}
    fn set_last_start_tag(&mut self, _: Option<&[u8]>) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_reader_sees_is_text() {
        for (markup, expected) in [
            ("a<p>c</P>d", "a c d"),
            ("<b>H</b>ello sub<wbr>pro<SPAN class=x>cess</span><br>a", "Hello subprocess a"),
            (
                "<title>Vec<owl> &amp; co</title><textarea>a <!-- b</TEXTAREA>c",
                " Vec<owl> & co  a <!-- b c",
            ),
            ("<xmp><b>&amp;</xmp>a<plaintext></plaintext>", " <b>&amp; a </plaintext>"),
            ("<svg><title/><g>a</g></svg>", "   a  "),
            ("1 <= m < n & so", "1 <= m < n & so"),
            ("caf&eacute; &#x4e2d; &lt;p&gt;", "café 中 <p>"),
            ("a<!-- <p>b -->c", "ac"),
            ("<!DOCTYPE html><?xml version='1.0'?>a", " a"),
            ("a<SCRIPT>if (x<y) f('</p>')</script >b", "a  b"),
            ("a<style>p > q {}</style>b", "a  b"),
            ("<script src='x'/>a", " a"),
            ("<scripture>a</scripture>", " a "),
            ("<img alt='x > y'>a", " a"),
            ("<![CDATA[a<b]]>", "a<b"),
            ("a<iframe src=x><p>b</iframe><noembed>c</noembed><noframes>d</noframes>e", "a      e"),
            ("a<template>b<template>c</template>d</template>e", "a    e"),
        ] {
            let mut text = Vec::new();
            append_text(markup.as_bytes(), &mut text);
            assert_eq!(String::from_utf8(text).unwrap(), expected, "{markup}");
        }
    }

    #[test]
    fn the_title_is_the_first_that_a_browser_would_show() {
        let page = "<!-- <title>a</title> --><script>'<title>b</title>'</script>\
                    <svg><title>c</title></svg><TITLE>d &amp; e</title><title>f</title>";
        let mut text = Vec::new();
        let title = append_page(page.as_bytes(), &mut text).unwrap();
        assert_eq!(text[title].trim_ascii(), b"d & e");
    }
}
