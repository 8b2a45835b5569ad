//! Tables as people have them, files that are not text, and files that change.

use std::fs;
use std::io::Write;

use extsort_mr::Replaces;
use extsort_mr::jobs::sort::{Options, Sort};
use extsort_mr::mapreduce::Engine;

use crate::support::*;

#[test]
fn a_quote_that_is_out_of_place_is_located() {
    for row in [r#""pipe 3\" wide, red",2"#, r#""a" b,2"#, r#"pipe, "2,5""#] {
        let dir =
            Dir::with(&[("a.csv", format!("name,n\n\"bolt\",1\n{row}\n\"cup\",3\n").as_bytes())]);
        for mode in ["", " -m", " -c"] {
            let run = dir.run(&format!("--csv --header -k name a.csv{mode}"), b"");
            assert!(
                run.status.code() == Some(2)
                    && String::from_utf8_lossy(&run.stderr).contains("a.csv:3: a quote")
            );
        }
    }
}

#[test]
fn rows_are_not_torn_apart() {
    let rows = b"id,text\n2,\"owl\nwren\"\n1,\"lark\nrook\"\n";
    let dir = Dir::with(&[("a.csv", rows)]);
    for options in ["-t, -k1,1n", "-n"] {
        assert_refused(
            &dir.run(&format!("--header {options} a.csv -o a.csv"), b""),
            &["a.csv:2", "--csv"],
        );
    }
    assert_eq!(dir.read("a.csv"), rows);
    assert_sorts("--header -t,", "h\nb,5\" disk\n\"a,\",1\n", "h\n\"a,\",1\nb,5\" disk\n");
    assert_sorts("--csv --header -k n:n", "n,x\r2,a\r1,b\r", "n,x\r\n1,b\r\n2,a\r\n");
}

#[test]
fn a_header_that_comes_again_is_left_out_and_counted() {
    let dir = Dir::with(&[("a", "name,n\nbolt,1\n\u{feff}name,n\r\ncup,2\n".as_bytes())]);
    for options in ["--csv", "-t,", "--csv -m"] {
        let run = dir.run(&format!("--header {options} a"), b"");
        assert_eq!(run.stdout, b"name,n\nbolt,1\ncup,2\n");
        let warning = String::from_utf8(run.stderr).unwrap();
        assert!(warning.contains("repeated headers left out: 1, the first at a:3"), "{warning}");
    }
    assert_sorts("--csv --header", "word\nzoo\nword\n", "word\nword\nzoo\n");
}

#[test]
fn comments_go_on_top_in_their_order() {
    assert_sorts("--header-prefix # -r", "#v1\na\n#note\nb\n#more\n", "#v1\n#note\n#more\nb\na\n");
    assert_sorts("--header-prefix # -m", "!\n#note\na\n", "#note\n!\na\n");
    assert_sorts(
        "--header --header-prefix #",
        "#note\nname,n\npin,1\n#late\ncup,2",
        "#note\n#late\nname,n\ncup,2\npin,1\n",
    );
    assert_sorts(
        "--csv --header --header-prefix # -k n",
        "#a,b\nx,n\np,2\nq,1\n",
        "#a,b\nx,n\nq,1\np,2\n",
    );
}

#[test]
fn a_cell_is_a_whole_number_or_an_error() {
    let [a, b, c, d] = ["a,0.5\n", "b,9e-05\n", "c,0.01\n", "d,\"+1E3\"\n"];
    assert_sorts(
        "--csv --header -k p:nr",
        &["w,p\n", a, b, c, d].concat(),
        &["w,p\n", d, a, c, b].concat(),
    );
    let (low, high) = ("123456789012345678901234\n", "123456789012345678901235\n");
    assert_sorts("--csv -unk1", &[high, low].concat(), &[low, high].concat());
    for cell in ["\"1,234\"", "12 kg", "$5", "2020-01-02"] {
        let input = format!("w,p\na,\nb,{cell}\n");
        for letter in ["n", "g"] {
            let run =
                Dir::with(&[]).run(&format!("--csv --header -k p:{letter}"), input.as_bytes());
            assert_refused(&run, &["standard input:3", "only partly a number"]);
        }
    }
}

#[test]
fn each_part_has_the_header() {
    let rows: String = (0..3000).map(|n| format!("{n:04},x\n")).collect();
    for rows in [&rows[..], "1,x\n"] {
        let dir = Dir::with(&[("in", format!("n,w\n{rows}").as_bytes())]);
        dir.sorted("--csv --header --partitions 3 in -o parts", b"");
        let body = |part| {
            dir.read(&format!("parts/part-0000{part}")).strip_prefix(b"n,w\n").unwrap().to_vec()
        };
        assert!([0, 1, 2].map(body).concat() == rows.as_bytes());
    }
}

#[test]
fn a_file_that_is_not_lines_is_refused_and_kept() {
    let parquet =
        fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/parquet/duckdb-snappy.parquet"))
            .unwrap();
    let dir = Dir::with(&[
        ("u.parquet", &parquet),
        ("u", &parquet),
        ("p.lz4", b"\x04\x22\x4d\x18\x64\x40\xa7"),
        ("e.gz", b""),
        ("log.gz.1", b"\x1f\x8b\x08\0\n\0\0\0\0\x03\x03\0"),
    ]);
    for name in ["u.parquet", "u"] {
        assert_refused(&dir.run(&format!("{name} -o u"), b""), &[name, "a Parquet file"]);
    }
    assert_refused(
        &dir.shell("ln -s \"$0\" sort; ./sort u.parquet -o u.parquet"),
        &["a Parquet file"],
    );
    assert!(dir.read("u.parquet") == parquet && dir.read("u") == parquet);
    assert_refused(&dir.run("log.gz.1 -o log.gz.1", b""), &["log.gz.1", "gzip"]);
    assert_refused(&dir.shell("\"$0\" sort -o log.gz.1 < log.gz.1"), &["standard input", "gzip"]);
    assert_refused(&dir.run("p.lz4", b""), &["LZ4"]);
    assert_refused(&dir.run("e.gz", b""), &["e.gz", "cut short"]);
}

#[test]
fn a_line_that_is_appended_during_a_sort_in_place_is_not_lost() {
    for is_before_reading in [true, false] {
        let dir = Dir::with(&[("a", b"b\na\n")]);
        let (engine, paths) = (Engine::new(32 << 20).unwrap(), [dir.path().join("a")]);
        engine.outputs().declare(&paths[0], Replaces::Input).unwrap();
        engine.outputs().check_input(&paths[0]).unwrap();
        let sort = Sort::open(&engine, &paths, &Options::default()).unwrap();
        let mut appender = fs::File::options().append(true).open(&paths[0]).unwrap();
        let mut append = move || appender.write_all(b"c\n").unwrap();
        let mut out = engine.create(&paths[0]).unwrap();
        if is_before_reading {
            append()
        } else {
            out = out.on_first_write(append)
        }
        let error = sort.write(out).unwrap_err().to_string();
        assert!(error.contains("has changed"), "{error}");
        assert_eq!(dir.read("a"), b"b\na\nc\n");
    }
}

#[test]
fn a_header_shows_the_separator_as_it_does_in_a_corpus() {
    assert_sorts("--csv --header -k2", "a;b\n1,5;y\n2,5;x\n", "a;b\n2,5;x\n1,5;y\n");
}
