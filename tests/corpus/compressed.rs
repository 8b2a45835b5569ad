//! Compressed files and pipes.

use std::process::Command;

use super::*;

#[test]
fn all_members_are_read_whatever_the_name() {
    for suffix in SUFFIXES {
        let bytes =
            [compress(suffix, b"1\ta\n2"), compress(suffix, b""), compress(suffix, b"\tb\n")];
        let seen = read_file("a.tsv", bytes.concat(), &Options::default()).unwrap();
        assert_eq!(seen.documents, documents(&[("1", "a"), ("2", "b")]));
    }
    assert_eq!(read_file("a.tsv", "BZh1\ta\n", &Options::default()).unwrap().ids(), ["BZh1"]);
}

#[test]
fn a_truncated_file_is_an_error_even_when_skipping() {
    let text: String = (0..50_000).map(|n| format!("{n}\t{}\n", n * 7919 % 10_007)).collect();
    for suffix in SUFFIXES {
        let bytes = compress(suffix, text.as_bytes());
        for len in [12, bytes.len() / 10 * 9, bytes.len() - 1] {
            let error = read_file("a.tsv", &bytes[..len], &Options::default().skip_errors(true));
            assert_has(error.unwrap_err(), &["a.tsv", "cut short"]);
        }
    }
}

fn zstd_with_window(log: u32, bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(log).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_large_window_is_refused_early_with_a_cap_that_takes_it() {
    let pzstd_frame = b"\x50\x2a\x4d\x18\x04\0\0\0\0\0\0\0";
    for bytes in [
        zstd_with_window(25, b"1\ta\n"),
        [&pzstd_frame[..], &zstd_with_window(25, b"1\ta\n")].concat(),
        liblzma::encode_all(&b"1\ta\n"[..], 7).unwrap(),
    ] {
        let files = Files::new();
        let path = files.add("a.tsv", bytes);
        let error = Corpus::open(&engine(16), [&path], &Options::default()).err().unwrap();
        assert_has(&error, &["a.tsv", "window"]);
        assert_eq!(
            read_within(cap_named(&error), &path, &Options::default()).unwrap().ids(),
            ["1"]
        );
    }
}

#[test]
fn a_later_window_cannot_break_the_cap() {
    let files = Files::new();
    for bytes in [
        [zstd_with_window(10, b"1\ta\n"), zstd_with_window(22, b"2\tb\n")],
        [compress("xz", b"1\ta\n"), liblzma::encode_all(&b"2\tb\n"[..], 3).unwrap()],
    ] {
        let path = files.add("a.tsv", bytes.concat());
        assert_has(
            read_within(16, &path, &Options::default()).unwrap_err(),
            &["later part", "--mem"],
        );
        assert_eq!(read_within(256, &path, &Options::default()).unwrap().ids(), ["1", "2"]);
    }
}

#[test]
fn the_cap_named_for_a_later_window_takes_the_largest() {
    let xz = |preset| liblzma::encode_all(&b"1\ta\n"[..], preset).unwrap();
    for frames in [[17, 20, 22].map(|log| zstd_with_window(log, b"1\ta\n")), [0, 1, 3].map(xz)] {
        let files = Files::new();
        let path = files.add("a.tsv", frames.concat());
        let error = read_within(16, &path, &Options::default()).unwrap_err();
        let seen = read_within(cap_named(&error), &path, &Options::default());
        assert_eq!(seen.unwrap().documents.len(), 3);
    }
}

#[test]
fn a_pipe_is_read_once_unless_it_is_spooled() {
    let files = Files::new();
    let path = files.root().join("pipe.tsv");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let text: String = (0..80_000).map(|n| format!("{n}\ta\n")).collect();
    for (spool, bytes) in
        [(false, text.clone().into_bytes()), (true, compress("bz2", text.as_bytes()))]
    {
        std::thread::scope(|scope| {
            scope.spawn(|| fs::write(&path, bytes).unwrap());
            let engine = engine(64);
            let corpus = Corpus::open(&engine, [&path], &Options::default()).unwrap();
            if spool {
                corpus.spool_pipes().unwrap();
            }
            let first = run(&engine, &corpus).unwrap();
            assert!(first.ids().into_iter().eq((0..80_000).map(|n| n.to_string())));
            match run(&engine, &corpus) {
                Ok(second) => assert!(spool && second.documents == first.documents),
                Err(error) => assert!(!spool && error.to_string().contains("read twice")),
            }
        });
    }
}
