//! TREC and HTML as collections really have them.

use super::*;

/// Each document's id and words.
fn words(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Vec<String> {
    let words = |(id, text): Document| {
        format!("{id}: {}", text.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    read_file(name, bytes, options).unwrap().documents.into_iter().map(words).collect()
}

#[test]
fn trec_loses_no_text_and_gains_no_headers() {
    for (document, expected) in [
        (
            "<DOC><DOCNO>1</DOCNO><TEXT>\nowl if a<b holds.\nThe wren sings.\n</TEXT></DOC>",
            "1: owl if a<b holds. The wren sings.",
        ),
        (r#"<DOC id="n1" type="story"><TEXT>owl</TEXT></DOC>"#, "n1: owl"),
        ("<doc type=story ID = n2><DOCNO>2</DOCNO><B>owl</B><I>wren</I></doc>", "2: owl wren"),
        (
            "<DOC><DOCNO>3</DOCNO><DOCOLDNO>x</DOCOLDNO>\n<DOCHDR>\nhttp://site.example/\nHTTP/1.1 200 OK\n</DOCHDR>\n<p><b>O</b>wl</DOC>",
            "3: Owl",
        ),
    ] {
        assert_eq!(words("a.trec", document, &Options::default()), [expected]);
    }
}

#[test]
fn html_has_the_words_that_a_browser_shows() {
    let page = "<title>Vec<owl> docs</title><textarea>a <!-- wren</textarea><p>lark</p><b>H</b>ello sub<wbr>process";
    assert_eq!(
        words("a.html", page, &Options::default()),
        ["a: Vec<owl> docs a <!-- wren lark Hello subprocess"]
    );
}

#[test]
fn a_page_has_its_own_charset_unless_a_mark_or_the_flag_says_otherwise() {
    let page =
        |label: &str, text: &[u8]| [format!("<meta charset={label}>").as_bytes(), text].concat();
    let (files, default) = (Files::new(), Options::default());
    files.add("a.html", page("windows-1252", b"caf\xe9"));
    files.add("b.html", page("windows-1251", b"\xf1\xee\xe2\xe0"));
    files.add("c.html", [&b"\xef\xbb\xbf"[..], &page("gbk", "café".as_bytes())].concat());
    assert_eq!(
        read(files.root(), &default).unwrap().documents,
        documents(&[("a", "café"), ("b", "сова"), ("c", "café")])
    );
    assert_eq!(
        words("a.html", page("gbk", "café".as_bytes()), &default.encoding("utf-8").unwrap()),
        ["a: café"]
    );
}

#[test]
fn a_web_archive_gives_its_pages_and_texts() {
    let record = |kind: &str, id: u8, content: &[u8]| {
        let head = format!(
            "WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:{id}>\r\nContent-Length: {}\r\n\r\n",
            content.len()
        );
        [head.as_bytes(), content, b"\r\n\r\n"].concat()
    };
    let response = |id, headers: &str, body: &[u8]| {
        record(
            "response",
            id,
            &[format!("HTTP/1.1 200 OK\r\n{headers}\r\n\r\n").as_bytes(), body].concat(),
        )
    };
    let packed = compress("gz", b"<p>wren</p>");
    let chunked = [
        b"5\r\n",
        &packed[..5],
        format!("\r\n{:x}\r\n", packed.len() - 5).as_bytes(),
        &packed[5..],
        b"\r\n0\r\n\r\n",
    ]
    .concat();
    let records = [
        response(0, "Content-Type: image/png", &[0x81, 1, 2, 3].repeat(2000)),
        record("request", 1, b"GET / HTTP/1.1\r\n\r\n"),
        response(2, "content-type: text/html; charset=latin1", b"<b>caf</b>\xe9<script>x</script>"),
        response(
            3,
            "Content-Type: text/html\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip",
            &chunked,
        ),
        response(
            4,
            "Content-Type: text/html\r\nContent-Encoding: gzip",
            b"<meta charset=koi8-r>\xd1",
        ),
        record("conversion", 5, b"a\r\n\r\nWARC/1.0 <b>"),
    ];
    let expected =
        [("urn:2", "café"), ("urn:3", "wren"), ("urn:4", "я"), ("urn:5", "a\r\n\r\nWARC/1.0 <b>")];
    let members = records.each_ref().map(|record| compress("gz", record));
    for (name, bytes) in [("a.warc", records.concat()), ("a.warc.wet.gz", members.concat())] {
        let seen = read_file(name, bytes, &Options::default()).unwrap();
        assert_eq!((seen.documents, seen.warnings), (documents(&expected), String::new()));
    }
}
