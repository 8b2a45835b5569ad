//! `sort --by` against a naive model.

use std::cmp::Ordering;

use serde_json::Value;

use crate::support::{CRAMPED, Dir, Random};

/// Values as JSON spells them. A table gets the same, less the quotes.
const VALUES: [&str; 20] = [
    "0",
    "-0.0",
    "12",
    "12.0",
    "1.2e1",
    "9e-05",
    "0.01",
    "-3",
    "-20",
    "100",
    "true",
    "false",
    "null",
    r#""""#,
    r#""owl""#,
    r#""Owl""#,
    r#""owlet""#,
    r#""Wren""#,
    r#""12""#,
    r#""3""#,
];

/// The order that the manual gives, in types that compare by themselves.
#[derive(PartialEq, PartialOrd)]
enum Model {
    Bool(bool),
    Number(f64),
    Text(String),
}

fn model(spelled: &str, letters: &str) -> Option<Model> {
    let text = spelled.trim_matches('"');
    let fold = |text: &str| if letters.contains('f') { text.to_uppercase() } else { text.into() };
    Some(match (serde_json::from_str(spelled).ok()?, text.parse()) {
        (Value::Null, _) => return None,
        _ if text.is_empty() => return None,
        _ if letters.contains('s') => Model::Text(fold(text)),
        (Value::Bool(value), _) => Model::Bool(value),
        (value, Ok(number)) if value.is_number() || letters.contains('n') => Model::Number(number),
        _ if letters.contains('n') => Model::Number(0.0),
        _ => Model::Text(fold(text)),
    })
}

#[test]
fn every_option_equals_a_naive_sort() {
    for seed in 0..48 {
        let (mut random, is_table) = (Random(seed), seed % 2 == 1);
        // A table's first column has numbers, and its second words, which are all text.
        let choices = if is_table { [&VALUES[..10], &VALUES[12..]] } else { [&VALUES[..]; 2] };
        let mut value =
            |of: &[&'static str]| of.get(random.below(of.len() + 1)).copied().unwrap_or("");
        let records: Vec<_> = (0..300).map(|number| (number, choices.map(&mut value))).collect();
        let line = |(number, values): &(i32, [&str; 2])| match is_table {
            true => format!("{number},{}\n", values.join(",").replace("null", "")),
            false => {
                let fields = ["a", "b"].iter().zip(values).filter(|(_, value)| !value.is_empty());
                let fields: String =
                    fields.map(|(name, value)| format!(", \"{name}\": {value}")).collect();
                format!("{{\"n\": {number}{fields}}}\n")
            }
        };
        let (name, header) = if is_table { ("in.csv", "n,a,b\n") } else { ("in.jsonl", "") };
        let text =
            |records: &[_]| header.to_owned() + &records.iter().map(line).collect::<String>();

        let letters = [(); 2].map(|()| ["", "r", "s", "rs", "f", "n", "nr"][random.below(7)]);
        let (global, is_unique, limit) =
            (["", "r"][random.below(2)], random.below(3) == 0, [7, 200, 300][random.below(3)]);
        let letters =
            [letters[0], if is_table { letters[1].trim_start_matches('n') } else { letters[1] }];
        let compare = |(_, a): &(i32, [&str; 2]), (_, b): &(i32, [&str; 2])| {
            let by_key = |key: usize| {
                let letters = if letters[key].is_empty() { global } else { letters[key] };
                match [a, b].map(|values| model(values[key], letters)) {
                    [Some(a), Some(b)] if letters.contains('r') => b.partial_cmp(&a).unwrap(),
                    [Some(a), Some(b)] => a.partial_cmp(&b).unwrap(),
                    [a, b] => a.is_none().cmp(&b.is_none()),
                }
            };
            by_key(0).then(by_key(1))
        };
        let mut expected = records.clone();
        expected.sort_by(compare);
        expected.dedup_by(|a, b| is_unique && compare(a, b) == Ordering::Equal);
        expected.truncate(limit);

        let mut command =
            format!("sort {name} --by a:{} --by b:{} {CRAMPED}", letters[0], letters[1]);
        command += if global.is_empty() { "" } else { " -r" };
        command += if is_unique { " -u" } else { "" };
        command += &if limit < 300 { format!(" --limit {limit}") } else { String::new() };
        assert_eq!(
            Dir::with(&[(name, &text(&records))]).run(&command),
            text(&expected),
            "{command}"
        );
    }
}

#[test]
fn lists_nested_fields_and_gnus_letters() {
    for (key, ascending) in [
        ("k", &["[1]", "[1,2]", "[1,10]", "[2]", r#"["a"]"#, "[]"][..]),
        (
            "k",
            &[
                "-Infinity",
                "18446744073709551616",
                "18446744073709551617",
                "1e400",
                "Infinity",
                "NaN",
                "null",
            ],
        ),
        ("k:r", &["2", "1", "NaN", "null"]),
        ("k.x", &[r#"{"x":2}"#, r#"{"x":10}"#, r#"{"y":1}"#]),
        ("k", &[r#""a""#, r#""\u0062""#, r#""c""#]),
        ("k:V", &[r#""v1.9""#, r#""v1.10""#, r#""""#]),
        ("k:h", &[r#""900K""#, r#""1M""#]),
        ("k:n", &[r#""9 kg""#, r#""10 kg""#]),
        ("k:Mr", &[r#""Dec""#, r#""Feb""#, "null"]),
    ] {
        let lines: Vec<_> = ascending.iter().map(|value| format!("{{\"k\":{value}}}\n")).collect();
        let dir = Dir::with(&[("a.jsonl", &lines.iter().rev().cloned().collect::<String>())]);
        assert_eq!(dir.run(&format!("sort a.jsonl --by {key}")), lines.concat(), "{key}");
    }
}

#[test]
fn a_key_that_cannot_be_meant_is_refused() {
    let dir = Dir::with(&[
        ("a.jsonl", "{\"id\":1}\n{\"id\":2,\"o\":{\"x\":1}}\n"),
        ("a.csv", "w,p\na,1\nb,\"1,234\"\n"),
    ]);
    dir.refuses("sort a.jsonl --by id --by yaer -o out", &["no field \"yaer\"", "\"id\""]);
    assert!(!dir.path("out").exists());
    dir.refuses("sort a.csv --by price:r", &["no field \"price\"", "\"w\", \"p\""]);
    dir.refuses("sort a.jsonl --by o", &["a.jsonl:2", "o.NAME"]);
    dir.refuses("sort a.csv --by p:n", &["a.csv:3", "only partly a number"]);
    dir.refuses("sort a.csv --by p:sn", &["two orderings"]);
    dir.refuses("sort a.csv --by p -k1", &["--by", "--key"]);
    dir.refuses("sort a.csv --format csv", &["--by"]);
}

#[test]
fn parts_are_even_though_the_field_has_two_values() {
    let rows: String = (0..20_000).map(|number| format!("{},{number:05}\n", number % 2)).collect();
    let dir = Dir::with(&[("a.csv", &format!("odd,n\n{rows}"))]);
    dir.run("sort a.csv --by odd --partitions 5 -o parts");
    let parts: Vec<_> = dir.parts("parts").iter().map(|part| dir.read(part)).collect();
    assert!(parts.iter().all(|part| (3000..5000).contains(&part.lines().count())));
    let joined: String = parts.iter().map(|part| part.strip_prefix("odd,n\n").unwrap()).collect();
    dir.run("sort a.csv --by odd -o a.csv");
    assert!(format!("odd,n\n{joined}") == dir.read("a.csv"));
}

#[test]
fn a_random_key_is_cut_the_same_at_any_threads() {
    let rows: String = (0..3000).map(|number| format!("{}\n", number % 1000)).collect();
    let dir = Dir::with(&[("a.csv", &format!("n\n{rows}")), ("seed", "sixteen bytes or more")]);
    for keys in ["--by n:R", "--csv --header -R", "--csv --header -k n:Rr"] {
        let parts = ["--threads 1", CRAMPED].map(|limits| {
            let _ = std::fs::remove_dir_all(dir.path("p"));
            dir.run(&format!(
                "sort a.csv {keys} --random-source seed --partitions 3 -o p {limits}"
            ));
            dir.parts("p").iter().map(|part| dir.read(part)).collect::<Vec<_>>()
        });
        assert!(parts[0] == parts[1], "{keys}");
        for part in &parts[0] {
            let rows = part.strip_prefix("n\n").unwrap().lines().count();
            assert!(rows % 3 == 0 && (800..1200).contains(&rows), "{keys}: {rows}");
        }
    }
}

#[test]
fn the_cap_that_a_large_key_asks_for_is_enough() {
    let large = format!("{{\"k\":\"{}\"}}\n", "b\\n".repeat(600_000));
    let dir = Dir::with(&[("a.jsonl", &format!("{large}{{\"k\":\"a\"}}\n"))]);
    let message = dir.refuses("sort a.jsonl --by k:f --mem 16M", &["a.jsonl:1", "with these keys"]);
    let cap = message.split("--mem ").nth(1).unwrap().split(' ').next().unwrap();
    assert!(
        dir.run(&format!("sort a.jsonl --by k:f --mem {cap}"))
            == format!("{{\"k\":\"a\"}}\n{large}")
    );
}

#[test]
fn a_cell_that_is_nan_comes_last_both_ways() {
    let dir = Dir::with(&[("in.csv", "p\n1\nNaN\n2\n")]);
    assert_eq!(dir.run("sort in.csv --by p"), "p\n1\n2\nNaN\n");
    assert_eq!(dir.run("sort in.csv --by p:r"), "p\n2\n1\nNaN\n");
    assert_eq!(dir.run("sort in.csv --by p:sr"), "p\nNaN\n2\n1\n");
}

#[test]
fn a_column_is_ordered_by_its_type_or_refused() {
    for (ascending, flags, doubt) in [
        ("-inf|-10.0|-3.5|007|1e2|NA", "", None),
        ("1984|2001: A|Dune|Emma|NA|Ulysses", "", None),
        ("2024-03-01T10:00+02:00|2024-03-01 09:00Z|2024-03-02|n/a", "", None),
        ("250|2,500|13,000|-", "--type k=number", Some("13,000")),
        ("9,5|10|1.000,5", "--type k=decimal-comma", Some("1.000,5")),
        ("12/30/2023|01/02/2024", "--type k=%m/%d/%Y", Some("01/02/2024")),
        (
            "2024-03-04 9:30|2024-03-04 10:15|2024-03-05 10:15",
            "--type k=%F%t%H:%M",
            Some("2024-03-04 9:30"),
        ),
        ("9:30|10:15|11:00", "--type k=%H:%M", Some("9:30")),
        ("09:30|10:15", "", None),
        ("Mar 2024|Jan 2025", "--type k=%b%t%Y", Some("Jan 2025")),
        ("999|1.250|12.000", "--type k=decimal-comma", Some("12.000")),
        ("0.125|1.250|999", "", None),
        ("-$20|$9.50|$1,200", "--type k=number", Some("$1,200")),
        ("9%|10 %", "--type k=number", Some("10 %")),
        ("1|10|2|X", "--type k=text", Some("X")),
    ] {
        let table = |cells: &[&str]| format!("k;x\n{};x\n", cells.join(";x\n"));
        let cells = Vec::from_iter(ascending.split('|'));
        let dir = Dir::with(&[("a.csv", &table(&Vec::from_iter(cells.iter().rev().copied())))]);
        assert_eq!(dir.run(&format!("sort a.csv --by k {flags}")), table(&cells));
        doubt.map(|cell| dir.refuses("sort a.csv --by k", &[cell, "--type k="]));
    }
    let dir = Dir::with(&[("a.jsonl", "{\"k\":\"25.03.2024\"}\n")]);
    dir.refuses("sort a.jsonl --by k", &["25.03.2024", "--type k="]);
    let dir = Dir::with(&[("a.csv", &format!("k\n{}many\n", "1000000\n".repeat(40_000)))]);
    dir.refuses("sort a.csv --by k", &["a.csv:40002", "\"many\"", "--type k=text"]);
    assert_eq!(dir.run("sort a.csv --by k:r --limit 1 --on-error skip"), "k\n1000000\n");
    dir.refuses("sort a.csv --by k --type kk=text", &["no field \"kk\""]);
}

#[test]
fn a_fields_name_may_be_long() {
    let name = "q".repeat(520);
    let dir = Dir::with(&[("a.csv", &format!("{name}\n2\n1\n"))]);
    assert_eq!(dir.run(&format!("sort a.csv --by {name}")), format!("{name}\n1\n2\n"));
}
