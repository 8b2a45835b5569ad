//! What GNU sort lacks.

use crate::support::*;

#[test]
fn a_header_stays_first() {
    assert_sorts("--header", "h\r\nz\r\na\r\nm\r\n", "h\r\na\r\nm\r\nz\r\n");
    assert_sorts("--header", "only", "only\n");
    assert_sorts("--header", "", "");
    assert_sorts("--header -c", "z\na\nb\n", "");
    assert_sorts("--header -u --limit 1", "a\nb\na\n", "a\na\n");
    assert_sorts("--header-prefix #", "##z\n#a\nb\n#late\na\n", "##z\n#a\n#late\na\nb\n");
    assert_sorts("--header-prefix #", "b\na\n", "a\nb\n");
}

#[test]
fn later_headers_are_dropped_or_refused() {
    let marked = "\u{feff}h\r\na\r\n".as_bytes();
    let dir =
        Dir::with(&[("empty", b""), ("a", b"h\nc\n"), ("marked", marked), ("other", b"x\nb\n")]);
    for mode in ["", " -m"] {
        let run = |files: &str| dir.run(&format!("--header {files}{mode}"), b"h\nb\n");
        assert_eq!(success(run("empty a - marked")), b"h\na\r\nb\nc\n");
        assert_eq!(success(run("- a")), b"h\nb\nc\n");
        assert_refused(&run("a other"), &["other", "header"]);
        assert_refused(&run("other -"), &["standard input", "header"]);
    }
}

#[test]
fn csv_keys_are_unquoted_values() {
    let (header, two, nine, ten) =
        ("name,n\r\n", "\"b,\n\"\"x\",2\r\n", "5\" disk,9\r\n", "\"a\",\"10\"\r\n");
    let input = [header, ten, two, nine].concat();
    assert_sorts("--csv --header -k name", &input, &[header, nine, ten, two].concat());
    assert_sorts("--csv --header -k n:nr", &input, &[header, ten, nine, two].concat());
    assert_sorts(
        "--csv --header -k2,2n",
        &input[..input.len() - 1],
        &[header, two, nine, ten].concat(),
    );
    assert_sorts("--csv -t; -k2", "\"a;1\";3\nb;2\n", "b;2\n\"a;1\";3\n");
    assert_sorts("--csv -uk1", "\"b\"\na\nb\n", "a\n\"b\"\n");
}

#[test]
fn a_byte_order_mark_stays_first_and_is_no_part_of_a_name() {
    assert_sorts("--csv --header -k a", "\u{feff}\"a\"\n2\n1\n", "\u{feff}\"a\"\n1\n2\n");
    assert_sorts("--csv -k1", "\u{feff}\"b\nb\"\na\n", "\u{feff}a\n\"b\nb\"\n");
}

#[test]
fn quoted_line_breaks_cross_chunks() {
    let record = |number: usize| format!("\"{}\",{number}\n", "x\n".repeat(number % 90));
    let input: String = (0..20_000).rev().map(record).collect();
    assert_sorts("--csv -k2n", &input, &(0..20_000).map(record).collect::<String>());
}

#[test]
fn a_csv_that_cannot_be_read_is_explained() {
    let dir = Dir::with(&[("out", b"old"), ("open.csv", b"!\n\"b\nb\"\n\"c,d\ne\n")]);
    for mode in ["-o out", "-mo out", "-c"] {
        assert_refused(&dir.run(&format!("--csv {mode} open.csv"), b""), &["open.csv:4", "quote"]);
    }
    assert_eq!(dir.read("out"), b"old");
    assert_refused(&dir.run("--csv -t , --header -k b", b"a;b\n1;2\n"), &["\"b\"", "a;b", "-t"]);
    assert_eq!(dir.sorted("--csv --header -k2", b"a;b\n1;4\n2;3\n"), b"a;b\n2;3\n1;4\n");
    assert_refused(&dir.run("--csv -k b", b"a,b\n"), &["--header"]);
    assert_refused(&dir.run("--csv", b"\xff\xfea\0\n\0"), &["UTF-16"]);
    assert_refused(&dir.run("--header", b"h\rb\ra\r"), &["CR alone"]);
}

#[test]
fn count_shows_the_first_line_of_each_key() {
    assert_sorts("--count", "b\na\nb\n", "1\ta\n2\tb\n");
    assert_sorts("--count -fr", "b\nA\nB\na\nb\n", "3\tb\n2\tA\n");
    assert_sorts("--count -m", "a\na\nb\na\n", "2\ta\n1\tb\n1\ta\n");
    assert_sorts("--count --header", "word\nb\nb\n", "word\n2\tb\n");
}

#[test]
fn a_limit_gives_the_start_of_the_whole_result() {
    let mut rng = Rng::new(1);
    let input: String = (0..60_000).map(|line| format!("{} {line}\n", rng.below(9000))).collect();
    let dir = Dir::with(&[("in", input.as_bytes())]);
    for order in ["-r", "-sk1,1n", "-uk1,1", "--count -k1,1nr", "-m"] {
        let whole = dir.sorted(&format!("{order} in"), b"");
        for limit in [0, 1, 100, 50_000, 70_000] {
            let expected =
                whole.split_inclusive(|&byte| byte == b'\n').take(limit).collect::<Vec<_>>();
            let limited = dir.sorted(&format!("{order} --mem 16M --limit {limit} in"), b"");
            assert!(limited == expected.concat(), "{order} --limit {limit}");
        }
    }
}

#[test]
fn fixed_width_records_hold_any_bytes() {
    let input = "b\n1a\0\nb\n0";
    assert_sorts("--record-size 3 --key-size 2", input, "a\0\nb\n0b\n1");
    assert_sorts("--record-size 3 --key-size 2 -s", input, "a\0\nb\n1b\n0");
    assert_sorts("--record-size 3 --key-size 2 -ur", input, "b\n1a\0\n");
    assert_sorts("--record-size 3 -r", input, "b\n1b\n0a\0\n");
    let dir = Dir::with(&[("ragged", b"1234567"), ("out", b"old")]);
    assert_refused(&dir.run("--record-size 3 -o out ragged", b""), &["ragged", "--record-size"]);
    assert_refused(
        &dir.run("--record-size 3 -o out", b"1234"),
        &["standard input", "--record-size"],
    );
    assert_refused(&dir.run("--record-size 3 --key-size 4", b""), &["--key-size"]);
    assert_eq!(dir.read("out"), b"old");
}

#[test]
fn compressed_files_are_known_by_name() {
    let dir = Dir::with(&[("plain", b"h\nc\na\n")]);
    dir.sorted("--header plain -o one.gz", b"");
    dir.sorted("--header one.gz - -o two.zst", b"h\nb\n");
    assert_eq!(success(dir.shell("gzip -dc one.gz")), b"h\na\nc\n");
    assert_eq!(dir.sorted("--header -m two.zst one.gz", b""), b"h\na\na\nb\nc\nc\n");
    assert_refused(&dir.shell("head -c 15 one.gz > cut.gz; \"$0\" sort cut.gz"), &["cut.gz"]);
}

#[test]
fn a_byte_order_mark_without_a_header_costs_no_record() {
    let dir = Dir::with(&[("marked", "\u{feff}b\na\nc\n".as_bytes())]);
    let from_a_pipe = success(dir.run("--header-prefix #", &dir.read("marked")));
    assert!(from_a_pipe.ends_with(b"a\nb\nc\n"));
    assert_eq!(success(dir.run("--header-prefix # marked", b"")), from_a_pipe);
}

#[test]
fn a_key_at_the_start_of_its_records_stays_in_one_part() {
    let lines: String = (0..5000).map(|n| format!("aaa{n:04}\n")).collect();
    let dir = Dir::with(&[("in", lines.as_bytes())]);
    success(dir.run("-k1.1,1.3 --partitions 3 in -o parts", b""));
    assert!(dir.read("parts/part-00000") == lines.as_bytes());
}
