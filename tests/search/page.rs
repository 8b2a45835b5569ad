//! The flags of a search page, `suggest` and `--stop-words`.

use super::*;

const PAGES: &str = r#"{"id":"a","text":"memory barriers in the kernel","site":"x.org","day":3}
{"id":"b","text":"memory settings","site":"y\torg","day":10}
{"id":"c","text":"a memoir of memory barriers and memory","site":"x.org"}
{"id":"d","text":"setting sail","site":"z.org","day":-1}
"#;

fn pages(flags: &[&str]) -> Indexed {
    Indexed::new(PAGES, &[&["--keyword", "site", "--number", "day", "--store"], flags].concat())
}

#[test]
fn hits_are_sorted_collapsed_and_paged() {
    let index = pages(&[]);
    assert_eq!(index.ids(&["*:*", "--sort", "day"]), "dabc");
    assert_eq!(index.ids(&["*:*", "--sort", "day:r", "--offset", "1", "-k", "2"]), "ad");
    assert_eq!(index.ids(&["*:*", "--sort", "site:r", "--sort", "day"]), "dbac");
    assert_eq!(index.ids(&["memory", "--collapse", "site"]), "cb");
    assert_eq!(index.ids(&["--plain", "", "--filter", "day:>0"]), "ab");
    index.run(&["search", "idx", "memory", "--offset", "3"], "").code(1);
    index.assert_refuses(&["search", "idx", "x", "--sort", "text"], "", "it has site, day");
    index.assert_refuses(&["search", "idx", "--topics", "-", "--sort", "day"], "1\tx\n", "--json");
}

#[test]
fn facets_take_the_place_of_the_hits() {
    let index = pages(&[]);
    let facets = index.ask("search", &["memory", "--facet", "site", "--facet", "day:1"]);
    assert_eq!(facets, "site\tx.org\t2\nsite\ty\\torg\t1\nday\t3\t1\n");
    index.assert_refuses(
        &["search", "idx", "memory", "--facet", "site", "--lines"],
        "",
        "no --lines",
    );
    let topics =
        ["search", "idx", "--topics", "-", "--json", "--facet", "site:1", "--sort", "day", "-k1"];
    let line: serde_json::Value =
        serde_json::from_str(&stdout(index.run(&topics, "q\tmemory\n"))).unwrap();
    assert_eq!((&line["total"], &line["hits"][0]["id"]), (&3.into(), &"a".into()));
    assert_eq!(line["facets"], serde_json::json!({"site": {"x.org": 2}}));
}

#[test]
fn a_plain_query_may_be_unfinished_misspelt_or_all_required() {
    let index = pages(&["--analyzer", "english"]);
    assert_eq!(index.ids(&["--plain", "--all", "--prefix", "--typos", "memroy barr"]), "ca");
    assert_eq!(index.ids(&["--plain", "--all", "memory settings"]), "b");
    assert_eq!(index.ids(&["--like", "a"]), "cb");
    index.assert_refuses(&["search", "idx", "--typos", "memroy"], "", "--plain");
    index.run(&["search", "idx", "--like", "nobody"], "").code(1);
    assert_eq!(index.ask("suggest", &["Mem"]), "memory\t3\nmemoir\t1\n");
    assert_eq!(index.ask("suggest", &["red sett", "-k", "1"]), "setting\t1\n");
    index.run(&["suggest", "idx", "zebra"], "").code(1);
}

#[test]
fn an_index_keeps_its_own_stop_words() {
    let index = pages(&["--analyzer", "english", "--stop-words", "none"]);
    assert_eq!(index.ids(&["the"]), "a");
    fs::write(
        index.0.path().join("list"),
        "\u{feff}# common\r\nMemory | a comment on sail\r\nkernel's\r\n",
    )
    .unwrap();
    for analyzer in ["words", "english", "german", "cjk"] {
        let build =
            ["index", "corpus.jsonl", "-o", "idx", "--analyzer", analyzer, "--stop-words", "list"];
        index.run(&build, "").success();
        fs::write(index.0.path().join("more.jsonl"), r#"{"id":"e","text":"the memory"}"#).unwrap();
        index.ask("add", &["more.jsonl"]);
        assert_eq!([index.ids(&["the"]), index.ids(&["sail"])], ["ea", "d"], "{analyzer}");
        index.run(&["search", "idx", "memory"], "").code(1);
        index.run(&["export", "idx", "--term", "memory"], "").code(1);
    }
}

#[test]
fn a_phrase_stays_within_one_item_of_a_list() {
    let corpus = r#"{"id":"a","birds":["barn owl","house wren"]}
{"id":"b","birds":"an owl\nhouse"}"#;
    let index = Indexed::new(corpus, &["--field", "birds"]);
    assert_eq!([index.ids(&["\"owl house\"~50"]), index.ids(&["\"house wren\""])], ["b", "a"]);
}

#[test]
fn an_older_index_gives_what_its_contents_allow() {
    let old = |name: &str| {
        let index = Indexed(tempfile::tempdir().unwrap());
        let frozen = format!("{}/fixtures/{name}.idx", env!("CARGO_MANIFEST_DIR"));
        fs::copy(frozen, index.0.path().join("idx")).map(|_| index).unwrap()
    };
    let (words, stems) = (old("v1/words"), old("v2/fields"));
    assert_eq!([words.ids(&["bananna~1"]), words.ask("suggest", &["ban"])], ["2", "banana\t1\n"]);
    assert_eq!(stems.ids(&["*:*", "--sort", "id:r", "-k", "2"]), "105104");
    assert_eq!(stems.ask("search", &["*:*", "--facet", "tags:1"]), "tags\twader\t2\n");
    assert_eq!(stems.ids(&["--plain", "--prefix", "shallo"]), "101");
    stems.assert_refuses(&["suggest", "idx", "he"], "", "build it again");
    stems.assert_refuses(&["search", "idx", "--plain", "--typos", "herno"], "", "build it again");
}
