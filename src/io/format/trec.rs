//! TREC's SGML: `<DOC>` elements, each with a `<DOCNO>` or an `id`.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

use super::{markup, sgml};

/// Whether `bytes` start with `<DOC>`.
pub(super) fn starts_document(bytes: &[u8]) -> bool {
    tag_len(bytes, b"doc").is_some()
}

/// Reads a `record` that runs from the end of one document to the end of the next. Puts its text
/// in `text` and returns where its id is, or `None` if it is the tags after the last document.
pub(super) fn parse(record: &[u8], text: &mut Vec<u8>) -> Result<Option<Range<usize>>, String> {
    let start = find_tag(record, 0, b"doc");
    sgml::append_text(&record[..start.as_ref().map_or(record.len(), |tag| tag.start)], text);
    let end = find_tag(record, 0, b"/doc");
    if !text.trim_ascii().is_empty() || (start.is_none() && end.is_some()) {
        return Err("there is text outside <DOC> and </DOC>".into());
    }
    let Some(start) = start else { return Ok(None) };
    let end = end
        .filter(|end| end.start >= start.end && find_tag(record, start.end, b"doc").is_none())
        .ok_or("the <DOC> has no </DOC>")?;
    let document = &record[..end.start];
    let (id, element) = match find_tag(document, start.end, b"docno") {
        Some(open) => {
            let close =
                find_tag(document, open.end, b"/docno").ok_or("the <DOCNO> has no </DOCNO>")?;
            (&document[open.end..close.start], open.start..close.end)
        }
        None => {
            let id = sgml::SgmlTag::at_start(&record[start.clone()])
                .and_then(|tag| tag.attribute(b"id"));
            (id.ok_or("the <DOC> has no <DOCNO>, and no id attribute")?, start.end..start.end)
        }
    };
    text.clear();
    // In a web collection, a page follows its HTTP headers.
    let page = find_tag(document, start.end, b"/dochdr").map(|tag| tag.end);
    let append_text = if page.is_some() { markup::append_text } else { sgml::append_text };
    let body = page.unwrap_or(start.end);
    append_text(&document[body..element.start.max(body)], text);
    text.push(b' ');
    append_text(&document[element.end.max(body)..], text);
    let id = id.trim_ascii();
    let id_start = id.as_ptr().addr() - record.as_ptr().addr();
    Ok(Some(id_start..id_start + id.len()))
}

/// The first tag called `name` at or after `from`.
pub(super) fn find_tag(bytes: &[u8], from: usize, name: &[u8]) -> Option<Range<usize>> {
    memchr_iter(b'<', &bytes[from..])
        .map(|at| from + at)
        .find_map(|at| tag_len(&bytes[at..], name).map(|len| at..at + len))
}

/// The length of the tag that starts `bytes`, if it is called `name`. It may have attributes.
fn tag_len(bytes: &[u8], name: &[u8]) -> Option<usize> {
    const LONGEST: usize = 4096;
    let (found, rest) = bytes.strip_prefix(b"<")?.split_at_checked(name.len())?;
    let ends_name = |&byte: &u8| byte == b'>' || byte.is_ascii_whitespace();
    if !found.eq_ignore_ascii_case(name) || !rest.first().is_some_and(ends_name) {
        return None;
    }
    Some(name.len() + 2 + memchr(b'>', &rest[..rest.len().min(LONGEST)])?)
}
