//! The encoding that a page declares for itself.

use encoding_rs::Encoding;
use memchr::memmem;

use super::sgml;

/// The encoding that the `head` of a page names in a `<meta>` tag, or in its XML declaration.
pub(crate) fn declared(head: &[u8]) -> Option<&'static Encoding> {
    let in_meta = sgml::tags(head).filter(|tag| tag.is_called(b"meta")).find_map(|meta| {
        let is_type = meta
            .attribute(b"http-equiv")
            .is_some_and(|it| it.eq_ignore_ascii_case(b"content-type"));
        let content = meta.attribute(b"content").filter(|_| is_type);
        meta.attribute(b"charset")
            .and_then(Encoding::for_label_no_replacement)
            .or_else(|| after(content?, b"charset"))
    });
    let in_declaration =
        || after(head.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?, b"encoding");
    // A page whose tags could be read as ASCII is not UTF-16, whatever it says.
    in_meta.or_else(in_declaration).map(Encoding::output_encoding)
}

/// The encoding whose label follows `key=` in `text`.
pub(super) fn after(text: &[u8], key: &[u8]) -> Option<&'static Encoding> {
    let rest = &text[memmem::find(&text.to_ascii_lowercase(), key)? + key.len()..];
    let label = rest.split(|byte| b"=\"'; ".contains(byte)).find(|word| !word.is_empty())?;
    Encoding::for_label_no_replacement(label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_declare_is_read() {
        for (head, expected) in [
            ("<META CharSet=KOI8-R>", Some("KOI8-R")),
            ("<meta name=a content='charset=gbk'><meta charset='latin1'/>", Some("windows-1252")),
            ("<meta content=\"text/html; Charset = gbk\" http-equiv=Content-Type>", Some("GBK")),
            ("<?xml version='1.0' encoding=\"Shift_JIS\"?><html>", Some("Shift_JIS")),
            ("<meta charset=utf-16>", Some("UTF-8")),
            ("<!-- <meta charset=gbk> --><meta charset=owl><script charset=gbk>", None),
        ] {
            assert_eq!(declared(head.as_bytes()).map(Encoding::name), expected, "{head}");
        }
    }
}
