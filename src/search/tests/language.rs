//! What queries mean, how they fail, and what their snippets show.

use super::*;

#[test]
fn operators_bind_as_documented() {
    let index = index_of(Analyzer::Words, &["a", "b", "c", "a b", "b c", "a b c", "and not"]);
    for (query, expected) in [
        ("a OR b AND c", &[0, 3, 4, 5][..]),
        ("a b AND c", &[0, 3, 4, 5]),
        ("(a OR b) AND c", &[4, 5]),
        ("b AND NOT a OR c", &[1, 2, 4, 5]),
        ("b NOT a", &[1, 4]),
        ("b -(a c)", &[1]),
        ("+a c", &[0, 3, 5]),
        ("+a +missing", &[]),
        ("-a", &[]),
        ("NOT a AND NOT b", &[]),
        ("b AND (NOT a)", &[1, 4]),
        ("b (-a)", &[1, 4]),
        ("b NOT a AND NOT c", &[1]),
        ("c OR (NOT b)", &[0, 2, 4, 5, 6]),
        ("b -(NOT a)", &[3, 5]),
        ("(NOT a)", &[]),
        ("*:* -b", &[0, 2, 6]),
        ("--c", &[2, 4, 5]),
        ("a^2 AND (b c*^.5)^3", &[3, 5]),
        ("and", &[6]),
        ("\\NOT", &[6]),
        ("A-B", &[3, 5]),
        ("“b c”", &[4, 5]),
        ("AN*", &[6]),
        ("+! c", &[2, 4, 5]),
        (" ", &[]),
    ] {
        assert_eq!(matches(&index, query), expected, "{query}");
    }
}

#[test]
fn queries_go_through_the_analyzer_of_the_index() {
    let chinese = ["今天下雨了", "天下，下雨"];
    let words = index_of(Analyzer::Words, &chinese);
    assert_eq!([matches(&words, "雨"), matches(&words, "天下雨")], [vec![0, 1], vec![0]]);
    let cjk = index_of(Analyzer::Cjk, &chinese);
    assert_eq!([matches(&cjk, "天下雨"), matches(&cjk, "雨了")], [vec![0, 1], vec![0]]);

    let english = index_of(Analyzer::English, &["King of the fishes", "king fish", "fishing"]);
    assert_eq!(matches(&english, "\"the kings in a fish\""), [0]);
    assert_eq!(matches(&english, "+the +fished"), [0, 1, 2]);
    assert_eq!(matches(&english, "+king-cat"), [0, 1]);
    for prefix in ["FIS*", "fishing*", "fishi*"] {
        assert_eq!(matches(&english, prefix), [0, 1, 2]);
    }
    assert_eq!([matches(&english, "king-fi*"), matches(&english, "fishm*")], [vec![1], vec![]]);

    let code =
        index_of(Analyzer::Words, &["copy_internal", "copy x int", "int_copy", "แมวชอบนอนกลางวัน"]);
    assert_eq!(
        ["copy_int*", "int_*", "\"นอน\""].map(|query| matches(&code, query)),
        [vec![0], vec![1, 2], vec![3]]
    );
    let quoted = ["\"copy_int*\"", "\"copy x i* \"", "\"copy_int\\*\""];
    assert_eq!(quoted.map(|query| matches(&code, query)), [vec![0], vec![1], vec![]]);
    let german = index_of(Analyzer::German, &["das Haus", "Häuserblock"]);
    assert_eq!([matches(&german, "Häuser"), matches(&german, "häu*")], [[0], [1]]);

    let whitespace = index_of(Analyzer::Whitespace, &["It f(x)*", "it -1"]);
    assert_eq!(
        ["It", "f\\(x\\)\\*", "\\-1"].map(|query| matches(&whitespace, query)),
        [[0], [0], [1]]
    );
}

#[test]
fn a_phrase_does_not_span_a_dropped_word_or_use_a_position_twice() {
    let index = index_of(Analyzer::Words, &[&format!("a {} b", "x".repeat(1 << 20)), "a b a"]);
    assert_eq!(matches(&index, "\"a b\""), [1]);
    assert_eq!(matches(&index, "\"a b\"~1"), [0, 1]);
    assert_eq!(matches(&index, "\"a a\"~9"), [1]);
}

#[test]
fn a_syntax_error_points_at_its_place() {
    let index = index_of(Analyzer::Words, &[]);
    let error = |query: &str| Query::parse(query, &index).unwrap_err().to_string();
    let expected = "at character 4 of the query: this quote is never closed\n  下雨 \"a\n       ^";
    assert_eq!(error("下雨 \"a"), expected);
    for (query, column, why) in [
        ("a (b c", 3, "never closed"),
        ("a) b", 2, "closes nothing"),
        ("a AND", 6, "expected a word"),
        ("OR a", 1, "expected a word"),
        ("a ()", 4, "expected a word"),
        ("a - b", 3, "right before a word"),
        ("\"a b\"~x", 6, "whole number"),
        ("cat~0.8", 4, "write ~1 or ~2"),
        ("cat^-0.5", 4, "cannot be negative"),
        ("\"a* b\"", 3, "only end a phrase"),
        ("\"a b*\"~2", 5, "only end a phrase"),
        ("a && b", 3, "write AND"),
        ("a || b", 3, "write OR"),
        ("a !b", 3, "write NOT"),
        ("cat^2b", 4, "needs a number"),
        ("cat ^2", 5, "right after a word"),
        ("(cat^99999)^99999", 12, "at most 1000000000"),
        ("+-cat", 2, "expected a word"),
        ("*cat", 1, "only end a prefix"),
        (&"(".repeat(10_000), 101, "at most 100 deep"),
    ] {
        let error = error(query);
        assert!(
            error.starts_with(&format!("at character {column} ")) && error.contains(why),
            "{error}"
        );
    }
    assert!(error(&"a ".repeat(10_001)).contains("at most 10000 terms"));
}

#[test]
fn syntax_of_other_engines_is_refused() {
    let index = index_of(Analyzer::Words, &[]);
    let error =
        |query| Query::parse(query, &index).err().map_or(String::new(), |it| it.to_string());
    for (query, why) in [
        ("title:owl", "no field \"title\""),
        ("a.b:(owl)", "no field \"a.b\""),
        ("wr?n", "not a wildcard"),
        ("[lark TO rook]", "a range needs"),
        ("/ow./", "no regular expressions"),
    ] {
        assert!(error(query).contains(why), "{query}");
    }
    assert_eq!(error("why? note: 12:30 std::vec https://a.example/?q=1 /usr/lib/ a\\:b w\\?n"), "");
}

#[test]
fn the_deepest_query_is_answered() {
    let index = index_of(Analyzer::Words, &["a b", "b"]);
    assert_eq!(
        matches(&index, &format!("{}a{}", "(a OR b AND ".repeat(100), ")".repeat(100))),
        [0]
    );
}

fn snippet(analyzer: Analyzer, text: &str, query: &str) -> String {
    let index = index_of(analyzer, &[text]);
    let mut snippet =
        Searcher::new(&index).snippet(&Query::parse(query, &index).unwrap(), 0).unwrap();
    for found in snippet.matches.iter().rev() {
        snippet.text.insert(found.end, ']');
        snippet.text.insert(found.start, '[');
    }
    snippet.text
}

#[test]
fn a_snippet_marks_the_matches_and_holds_no_control_character() {
    let text = " Red\u{1b}[2J fish,\r\n\tblue\u{9b}fishes\n";
    assert_eq!(snippet(Analyzer::English, text, "fish -blue"), "Red [2J [fish], blue [fishes]");
    assert_eq!(snippet(Analyzer::Words, "b a b c", "\"a b\" C*"), "b [a] [b] [c]");
    assert_eq!(snippet(Analyzer::Cjk, "今天下雨了", "天下雨"), "今[天下雨]了");
}

#[test]
fn a_snippet_finds_the_best_place_wherever_the_text_is_cut() {
    for words in (3100..3400).step_by(7).chain([40_000]) {
        let text = format!("red {}red fish{}", "word ".repeat(words), " more".repeat(4000));
        let shown = snippet(Analyzer::Words, &text, "red fish");
        assert!(
            shown.starts_with("…word ") && shown.ends_with(" more…") && shown.len() < 200,
            "{shown}"
        );
        assert!(shown.contains("word [red] [fish] more"), "{shown}");
    }
    let shown = snippet(Analyzer::Words, &format!("{0}雨{0}", "天".repeat(20_000)), "雨");
    assert!(shown.contains("天[雨]天") && !shown.contains('\u{fffd}'), "{shown}");
}
