//! Fields of dates, and keywords that hold booleans.

use super::*;

const EVENTS: &str = r#"{"id":"a","text":"x","at":"2024-03-01T08:00:00Z","seen":true,"tag":"True"}
{"id":"b","text":"x","at":"2024-03-31 23:59:59.5","seen":false,"tag":"true"}
{"id":"c","text":"x","at":"2024-03-31T23:00:00-08:00","seen":"TRUE","tag":"maybe"}
{"id":"d","text":"x","at":["2024-03-01T09:00:00+01:00","1969-07-20"]}
{"id":"e","text":"x","at":"NA"}
"#;

#[test]
fn dates_compare_as_instants_and_a_bare_date_is_its_whole_day() {
    let index = Indexed::new(EVENTS, &["--date", "at"]);
    for (query, expected) in [
        ("at:[2024-03-01 TO 2024-03-31]", "abd"),
        ("at:{2024-03-01 TO 2024-04-01}", "b"),
        ("at:2024-04-01", "c"),
        ("at:>2024-03-31", "c"),
        ("at:<=1970-01-01", "d"),
        ("at:2024-03-01T03:00-05:00", "ad"),
        ("at:>\"2024-03-31 23:59:59\"", "bc"),
        ("at:*", "abcd"),
    ] {
        assert_eq!(index.ids(&[query]), expected, "{query}");
    }
    assert_eq!(index.ids(&["x", "--sort", "at:r"]), "cbade");
    let facet = index.ask("search", &["x", "--facet", "at:2"]);
    assert_eq!(facet, "at\t2024-03-01T08:00:00Z\t2\nat\t1969-07-20T00:00:00Z\t1\n");
    let list = index.ask("export", &["--field", "at", "--to", "lists", "--term", "1969-07-20"]);
    assert_eq!(list, "1969-07-20T00:00:00Z\td\n");
    index.assert_refuses(&["search", "idx", "at:2024-03"], "", "at holds dates");
    index.assert_refuses(&["search", "idx", "at:2024*"], "", "write a range");

    index.ask("delete", &["--where", "at:2024-03-31"]);
    index.ask("merge", &[]);
    index.ask("verify", &[]);
    assert_eq!(index.ids(&["x", "--sort", "at"]), "dace");
}

#[test]
fn dates_in_another_form_need_their_type() {
    let index = Indexed::new(TEXTBOOK, &[]);
    fs::write(index.0.path().join("t.csv"), "id,text,at\na,x,01/02/2024\nb,x,\n").unwrap();
    let build = ["index", "t.csv", "-o", "idx", "--date", "at"];
    index.assert_refuses(&build, "", "see --type");
    index.run(&[&build[..], &["--type", "at=%d/%m/%Y"]].concat(), "").success();
    fs::write(index.0.path().join("u.csv"), "id,text,at\nc,x,02/01/2024\n").unwrap();
    index.ask("add", &["u.csv"]);
    assert_eq!([index.ids(&["at:2024-02-01"]), index.ids(&["at:2024-01-02"])], ["a", "c"]);
}

#[test]
fn case_does_not_matter_in_a_keyword_of_booleans() {
    let index = Indexed::new(EVENTS, &["--keyword", "seen", "--keyword", "tag"]);
    let found = ["seen:True", "seen:FALSE", "tag:True", "tag:true"].map(|it| index.ids(&[it]));
    assert_eq!(found, ["ac", "b", "a", "b"]);
}
