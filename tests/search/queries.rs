//! `search`, for one query and for topics.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::*;

#[test]
fn the_textbook_queries_find_their_documents() {
    let index = Indexed::new(TEXTBOOK, &[]);
    assert_eq!(index.ask("search", &["\"what is it\""]), "1\t0.4072\n");
    assert_eq!(index.ask("search", &["+what +is +it"]), "0\t0.4148\n1\t0.4072\n");
    // ln(1 + 2.5 / 1.5) / (1 + k1), since the document is of average length.
    assert_eq!(index.ask("search", &["banana"]), "2\t0.5162\n");
    assert_eq!(index.ask("search", &["banana", "--k1", "1"]), "2\t0.4904\n");
    assert_eq!(index.ask("search", &["-banana it", "--count"]), "2\n");
    index.run(&["search", "idx", "zebra"], "").code(1).stdout("");
    index.run(&["search", "idx", "zebra", "--count"], "").code(1).stdout("0\n");
    index.assert_refuses(&["search", "idx", "it", "--b", "2"], "", "from 0 to 1");
    index.assert_refuses(&["search", "idx", "it", "--k1", "NaN"], "", "from 0 up");
}

#[test]
fn stored_text_gives_a_snippet_on_one_line() {
    let index = Indexed::new(r#"{"id": "\"", "text": "red\u001b\n\t\"fish\""}"#, &["--store"]);
    assert_eq!(index.ask("search", &["fish"]), "\"\t0.1514\tred \"fish\"\n");
    let json = r#"{"id":"\"","score":0.1514,"snippet":"red \"fish\""}"#;
    assert_eq!(index.ask("search", &["fish", "--json"]).trim_end(), json);
}

#[test]
fn a_phrase_needs_positions_even_if_its_words_are_unknown() {
    let index = Indexed::new(TEXTBOOK, &["--postings", "freqs"]);
    for query in ["\"what is\"", "+zebra \"no such\""] {
        index.assert_refuses(&["search", "idx", query], "", "--postings positions");
    }
}

#[test]
fn topics_are_bags_of_words_unless_the_syntax_is_asked_for() {
    let index = Indexed::new(TEXTBOOK, &[]);
    let run = |flags: &[&str]| {
        let arguments = [&["search", "idx", "--topics", "-"], flags].concat();
        stdout(index.run(&arguments, "2\tbanana -a\nq\tzebra\n1\twhat\n").success())
    };
    assert_eq!(run(&["--count"]), "2\t1\nq\t0\n1\t2\n");
    assert_eq!(run(&["--count", "--syntax"]), "2\t0\nq\t0\n1\t2\n");
    assert_eq!(run(&["--syntax", "-k", "1"]), "1 Q0 1 1 0.259700 extsort-mr\n");
    assert_eq!(run(&["--remove-query"]), "1 Q0 0 1 0.236200 extsort-mr\n");
    let syntax = ["search", "idx", "--topics", "-", "--syntax"];
    index.assert_refuses(&syntax, "7\tit (is\n", "topic 7: at character 4");
}

#[test]
fn compressed_topics_are_read() {
    let index = Indexed::new(TEXTBOOK, &[]);
    // Any three columns will do for topics: the first is the id, and the rest is text.
    index.ask("export", &["--term", "banana", "-o", "topics.gz"]);
    assert_eq!(index.ask("search", &["--topics", "topics.gz", "--count"]), "banana\t0\n");
}

#[test]
fn a_run_larger_than_the_cap_is_streamed_in_topic_order() {
    let corpus: String = (0..1000).map(|n| format!("document-{n}\tall w{}\n", n % 9)).collect();
    let topics: String = (0..600).map(|n| format!("{n}\tall w{}\n", n % 9)).collect();
    let index = Indexed::new(&corpus, &[]);
    let arguments = "--mem 16M --threads 4 --stats stats search idx --topics -";
    let run = stdout(index.run(&Vec::from_iter(arguments.split(' ')), &topics).success());
    let qids = run.lines().map(|line| line.split(' ').next().unwrap().parse::<u32>().unwrap());
    assert!(qids.eq((0..600_000).map(|line| line / 1000)));
    let stats = fs::read(index.0.path().join("stats")).unwrap();
    let stats: serde_json::Value = serde_json::from_slice(&stats).unwrap();
    assert!(run.len() > 16 << 20 && stats["peak_rss_bytes"].as_u64().unwrap() <= 16 << 20);
}

#[test]
fn a_prefix_may_stand_for_any_number_of_terms() {
    let corpus: String = (0..50_000).map(|n| format!("{n}\ta{n} b{n}\n")).collect();
    let index = Indexed::new(&corpus, &[]);
    assert_eq!(index.ask("search", &["a* -b1*", "--count"]), "38889\n");
    assert_eq!(index.ask("search", &["a*", "-k", "3"]), "0\t1.0000\n1\t1.0000\n10\t1.0000\n");
}

#[test]
fn two_dashes_end_the_flags_and_plain_takes_any_text() {
    let index = Indexed::new("1\tthe --help flag\n2\tprint() it\n", &[]);
    for query in ["--help flag", "--help"] {
        assert_eq!(index.ask("search", &["--count", "--", query]), "1\n");
    }
    index.assert_refuses(&["search", "idx", "--cuont"], "", "no flag --cuont");
    index.assert_refuses(&["search", "idx", "print() flag"], "", "add --plain");
    assert_eq!(index.ask("search", &["print() flag", "--plain", "--count"]), "2\n");
}

#[test]
fn syntax_of_other_engines_is_refused_unless_the_query_is_plain() {
    let index = Indexed::new("1\ttitle owl\n", &[]);
    index.assert_refuses(&["search", "idx", "title:owl"], "", "no field \"title\"");
    let topics = ["search", "idx", "--topics", "-", "--syntax"];
    index.assert_refuses(&topics, "1\towl\n2\twr?n\n", "topic 2: at character 1");
    assert_eq!(index.ask("search", &["title:owl", "--plain", "--count"]), "1\n");
}

#[test]
fn every_clause_of_a_filter_counts() {
    let corpus = "a\tIT policy OWL-358\nb\tpolicy of the bank OWL-12\n";
    let index = Indexed::new(corpus, &["--analyzer", "english"]);
    let count = |filter| index.ask("search", &["policy", "--count", "--filter", filter]);
    assert_eq!([count("OWL-358"), count("\"policy of the bank\"")], ["1\n", "1\n"]);
    for filter in ["IT AND policy", "\"IT policy\"", "policy -the", "+policy bank"] {
        index.assert_refuses(&["search", "idx", "policy", "--filter", filter], "", "--filter");
    }
}

#[test]
fn a_word_is_found_without_its_accents_though_it_then_is_a_stop_word() {
    let index =
        Indexed::new("a\tschön\nb\tschon da\n", &["--analyzer", "german", "--fold-accents"]);
    assert!(index.ask("search", &["schon"]).starts_with("a\t"));
}

#[test]
fn lines_say_how_many_more_documents_match() {
    let corpus = String::from_iter((0..12).map(|doc| format!("{doc}\towl\n")));
    let index = Indexed::new(&corpus, &["--store"]);
    let said = |k| {
        let done = index.run(&["search", "idx", "owl", "--lines", "-k", k], "").success();
        String::from_utf8(done.get_output().stderr.clone()).unwrap()
    };
    assert!(said("10").contains("2 more documents match; -k 12"), "{}", said("10"));
    assert_eq!(said("12"), "");
}

#[test]
fn a_run_ranks_each_id_once_and_refuses_a_repeated_topic() {
    let index =
        Indexed::new("a\towl lark\na\towl owl\na\towl owl\nb\towl lark rook\nc\towl a b c\n", &[]);
    let best = index.ask("search", &["owl"])[2..8].to_owned();
    let run =
        stdout(index.run(&["search", "idx", "--topics", "-", "-k", "2"], "1\towl\n").success());
    assert!(
        run.starts_with(&format!("1 Q0 a 1 {best}00 extsort-mr\n1 Q0 b 2 "))
            && run.lines().count() == 2,
        "{run}"
    );
    index.assert_refuses(
        &["search", "idx", "--topics", "-"],
        "1\towl\n1\towl wren\n",
        ":2: the topic \"1\" is also on line 1",
    );
}

#[test]
fn topics_from_a_pipe_are_answered_as_they_arrive() {
    let index = Indexed::new(TEXTBOOK, &[]);
    for threads in ["1", "3"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_extsort-mr"));
        command.args([
            "search",
            "idx",
            "--topics",
            "-",
            "--json",
            "--syntax",
            "--threads",
            threads,
        ]);
        command
            .current_dir(&index.0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let (mut topics, answers) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(answers).lines().try_for_each(|line| sender.send(line.unwrap()).ok())
        });
        let mut ask = |topic: &str| {
            topics.write_all(topic.as_bytes()).unwrap();
            lines.recv_timeout(Duration::from_secs(60))
        };
        assert!(ask("q\ta\n").unwrap().starts_with(r#"{"qid":"q","hits":[{"id":"2","#));
        assert_eq!(ask("q\tzebra\r\n\r\nq\t(").unwrap(), r#"{"qid":"q","hits":[]}"#);
        // An error ends the command while the pipe is still open.
        assert_eq!(ask("\n"), Err(mpsc::RecvTimeoutError::Disconnected));
        assert_eq!(child.wait().unwrap().code(), Some(2));
    }
}

/// The peak RSS of a command that must succeed.
fn peak(index: &Indexed, arguments: &[&str]) -> u64 {
    index.run(&[&["--stats", "stats"], arguments].concat(), "").success();
    let stats = fs::read(index.0.path().join("stats")).unwrap();
    serde_json::from_slice::<serde_json::Value>(&stats).unwrap()["peak_rss_bytes"].as_u64().unwrap()
}

#[test]
fn the_cap_that_a_refusal_names_works_at_once() {
    let words = |count| String::from_iter((0..count).map(|n| format!("w{n} ")));
    let ids = String::from_iter((0..3000).map(|n| format!("{n:04000}\tlong\n")));
    let index = Indexed::new(&format!("d\t{}\n{ids}", words(9000)), &[]);
    fs::write(
        index.0.path().join("topics"),
        format!("1\tw1\n2\t{}\n3\t{}\n", words(5000), words(9000)),
    )
    .unwrap();
    for arguments in
        [&[&*words(5000)][..], &["long", "-k", "3000"], &["--topics", "topics", "--threads", "8"]]
    {
        let with = |cap| [&["search", "idx", "--mem", cap], arguments].concat();
        let refusal =
            String::from_utf8(index.run(&with("16M"), "").code(2).get_output().stderr.clone())
                .unwrap();
        let cap = refusal.split_once("needs --mem ").unwrap().1.split(' ').next().unwrap();
        index.run(&[&["search", "idx", "--mem", cap], arguments].concat(), "").success();
        assert!(cap.strip_suffix('M').unwrap().parse::<u32>().unwrap() < 100, "{refusal}");
    }
}

#[test]
fn get_holds_no_copy_of_its_ids() {
    let index = Indexed::new("0\ta\n1\tb\n-2\tc\n", &["--store"]);
    let ids = Vec::from_iter(["0", "1", "-2"].into_iter().cycle().take(120_000));
    let [one, all] =
        [1, ids.len()].map(|count| peak(&index, &[&["get", "idx"], &ids[..count]].concat()));
    // The kernel's own copy of the arguments takes 1.2 MB, and one of ours would take 6.7.
    assert!(all < one + (4 << 20), "{one} {all}");
    let arguments = [&ids[..60], &["--mem", "16M"], &ids[..30], &["--"], &ids[..30]].concat();
    assert_eq!(index.ask("get", &arguments), "a\nb\nc\n".repeat(40));
}

#[test]
fn a_long_list_of_files_is_read_whole_and_in_order() {
    let index = Indexed::new(TEXTBOOK, &[]);
    let names = Vec::from_iter((0..40).map(|n| format!("{n}.txt")));
    names
        .iter()
        .for_each(|name| fs::write(index.0.path().join(name), format!("w {name}\n")).unwrap());
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let sorted =
        stdout(index.run(&[&["sort", "-s"], &names[..], &["+0", "-1"]].concat(), "").success());
    assert!(sorted.lines().map(|line| &line[2..]).eq(names.iter().copied()));
    index.run(&[&["index"], &names[..], &["-o", "idx"]].concat(), "").success();
    assert_eq!(index.ask("search", &["w", "--count"]), "40\n");
    index.assert_refuses(&[&["count"], &names[..], &["-o", "33.txt"]].concat(), "", "33.txt");
}
