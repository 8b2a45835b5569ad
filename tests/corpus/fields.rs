//! Whole records and their fields.

use extsort_mr::corpus::{Field, Format, Value};
use extsort_mr::mapreduce::Record;
use serde_json::json;

use super::*;

/// What `look` makes of each record of one small file.
fn each<T: Send>(
    name: &str,
    text: &str,
    options: Options,
    look: impl Fn(Record<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (files, engine, seen) = (Files::new(), engine(32), Mutex::new(Vec::new()));
    files.add(name, text);
    let corpus = Corpus::open(&engine, [files.root()], &options)?;
    Job::new(&engine)
        .map_fn(&corpus, |record, _| look(record).map(|it| seen.lock().unwrap().push(it)))?;
    Ok(seen.into_inner().unwrap())
}

fn bare() -> Options {
    Options::default().whole_records().without_ids().without_text()
}

fn string(bytes: &[u8]) -> String {
    String::from_utf8(bytes.into()).unwrap()
}

fn shown(value: Value<'_>) -> String {
    match value {
        Value::Text(text) | Value::Object(text) => string(&text),
        Value::List(list) => {
            let mut items = Vec::new();
            let push = |item: Value<'_>| {
                items.push(shown(item));
                Ok(())
            };
            list.for_each(push).unwrap();
            format!("[{}]", items.join("|"))
        }
        Value::Decimal(digits) => format!("Decimal({})", string(&digits)),
        other => format!("{other:?}"),
    }
}

#[test]
fn json_values_have_types_and_paths_go_through_lists() {
    let object = r#"{"n":18446744073709551615,"x":9e-05,"Is It":true,"z":null,"nan":NaN,"s":"a\u00e9\n",
        "l":[1,["b"],null],"o":{"k":"v"},"m":[{"c":"owl"},{"r":1},{"c":["wren"]}],"e":[],"\u006b":1}"#;
    for (name, expected) in [
        ("n", "Integer(18446744073709551615)"),
        ("x", "Decimal(9e-05)"),
        ("is_it", "Bool(true)"),
        ("z", "Null"),
        ("z.inner", "Null"),
        ("nan", "Float(NaN)"),
        ("s", "aé\n"),
        ("l", "[Integer(1)|b|Null]"),
        ("o", r#"{"k":"v"}"#),
        ("o.k", "v"),
        ("m.c", "[owl|wren]"),
        ("e.c", "[]"),
        ("k", "Integer(1)"),
        ("m.typo", "Missing"),
        ("s.inner", "Missing"),
    ] {
        let field = Field::new(name);
        let values = each("a.json", object, bare(), |record| record.get(&field).map(shown));
        assert_eq!(values.unwrap(), [expected], "{name}");
    }
}

#[test]
fn a_record_keeps_its_bytes_beside_its_id_and_text() {
    let options = || Options::default().whole_records();
    let expected = json!({"id": "1", "title": "T", "text": "a \"b\""});
    for (name, header, raw) in [
        ("a.jsonl", "", r#"{"id":"1", "title":"T","text":"a \"b\""}"#),
        ("a.json", "", "{\n  \"id\": \"1\",\r\n  \"title\": \"T\", \"text\": \"a \\\"b\\\"\"\n}"),
        ("a.csv", "id;title;text\r\n", "1;\"T\";\"a \"\"b\"\"\"\r"),
        ("a.tsv", "id\ttitle\ttext\n", "1\tT\ta \"b\""),
    ] {
        let look = |record: Record<'_>| {
            let mut line = Vec::new();
            record.write_json(&mut line)?;
            assert!(!line.contains(&b'\n') && !record.id_is_made_up());
            assert_eq!(record.field_names(), ["id", "title", "text"]);
            assert_eq!(serde_json::from_slice::<serde_json::Value>(&line).unwrap(), expected);
            Ok([record.id, record.data, record.raw()].map(string))
        };
        let seen = each(name, &format!("\u{feff}{header}{raw}\n"), options(), look);
        assert_eq!(seen.unwrap(), [["1", "T\na \"b\"", raw]]);
    }
}

#[test]
fn markup_and_plain_files_have_fields_too() {
    let trec = "<DOC><DOCNO> d </DOCNO><HEAD>a &amp; b</HEAD><P>x</P><p>y</p></DOC>";
    for (name, text, field, value, object) in [
        ("a.trec", trec, "p", "[x|y]", json!({"docno": "d", "head": "a & b", "p": ["x", "y"]})),
        (
            "a.html",
            "<title>T</title>x",
            "Title",
            "T",
            json!({"path": "a.html", "title": "T", "text": "T x"}),
        ),
        ("a.txt", "x\n", "path", "a.txt", json!({"path": "a.txt", "text": "x\n"})),
        ("a.tsv", "1\tx\ty\n", "3", "y", json!({"id": "1", "text": "x\ty"})),
    ] {
        let field = Field::new(field);
        let look = |record: Record<'_>| {
            let mut line = Vec::new();
            record.write_json(&mut line)?;
            Ok((shown(record.get(&field)?), serde_json::from_slice(&line).unwrap()))
        };
        assert_eq!(each(name, text, bare(), look).unwrap(), [(value.to_owned(), object)]);
    }
}

#[test]
fn one_field_serves_files_with_different_headers() {
    let (files, engine, field) = (Files::new(), engine(32), Field::new("n"));
    for number in 0..40 {
        let (names, cells) = ("x,".repeat(number % 20), "0,".repeat(number % 20));
        files.add(&format!("{number}.csv"), format!("{names}n\n{cells}{number}\n"));
    }
    let corpus = Corpus::open(&engine, [files.root()], &bare().field("n")).unwrap();
    let check = Job::new(&engine).map_fn(&corpus, |record, _| {
        let number = record.get(&field)?.as_f64().unwrap();
        assert_eq!(record.source().unwrap().name, format!("{number}.csv").as_bytes());
        Ok(())
    });
    assert_eq!(check.unwrap().records(), 40);
}

#[test]
fn blank_records_are_kept_on_request() {
    let raw = |record: Record<'_>| Ok(string(record.raw()));
    let lines = || bare().format(Format::Lines);
    assert_eq!(each("a", "x\n\n \r\ny", lines(), raw).unwrap(), ["x", "y"]);
    assert_eq!(each("a", "x\n\n \r\ny", lines().keep_blank(), raw).unwrap(), ["x", "", " \r", "y"]);
    assert_eq!(each("a.csv", "a,b\n,\n\n1,2\n", bare().keep_blank(), raw).unwrap(), [",", "1,2"]);
}

#[test]
fn fields_must_be_asked_for_and_errors_are_located() {
    let (field, text) = (Field::new("o"), "\n{\"text\":\"a\",\"o\":{}}\n");
    let unasked = each("a.jsonl", text, Options::default(), |record| record.get(&field).map(drop));
    assert_has(unasked.unwrap_err(), &["Options::field"]);
    let object = each("a.jsonl", text, bare(), |record| record.for_each_text(&field, |_| Ok(())));
    assert_has(object.unwrap_err(), &["a.jsonl:2", "o.NAME"]);
}

#[test]
fn an_input_of_your_own_can_have_fields() {
    let field = Field::new("a.b");
    let value =
        Record::new("own", 0, b"").with_json(br#"{"a":{"b":2}}"#, |it| it.get(&field).map(shown));
    assert_eq!(value.unwrap(), "Integer(2)");
}

#[test]
fn chosen_files_keep_their_names_and_the_others_are_not_opened() {
    let (files, engine) = (Files::new(), engine(32));
    files.add("a.gz", "");
    files.add("sub/b", "owl");
    let choose = |file: &extsort_mr::corpus::InputFile<'_>| Ok(file.size == Some(3));
    let corpus = Corpus::open_chosen(&engine, [files.root()], &Options::default(), choose).unwrap();
    assert_eq!(run(&engine, &corpus).unwrap().ids(), ["sub/b"]);
}
