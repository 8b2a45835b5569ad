//! Slips that would otherwise lose data, or pass in silence.

use crate::support::Dir;

const CORPUS: &str = "1\tcat\n2\tdog\n";

#[test]
fn an_output_may_not_replace_an_input_or_another_output() {
    let dir = Dir::with("a.tsv", CORPUS).and("b.tsv", CORPUS);
    dir.run("index a.tsv -o a.idx");
    let index = dir.read("a.idx");
    for (arguments, expected) in [
        ("count a.tsv -o ./a.tsv", "both an input and an output"),
        ("count a.tsv --stats a.tsv", "both an input and an output"),
        ("sort a.tsv --stats a.tsv", "both an input and an output"),
        ("cooccur b.tsv --vocab a.tsv -o a.tsv", "both an input and an output"),
        ("cooccur a.tsv -o same --save-vocab same", "named for two outputs"),
        ("export a.idx -o a.idx", "both an input and an output"),
        ("search a.idx --topics a.tsv -o a.tsv", "both an input and an output"),
        ("index a.tsv -o a.idx.gz", "an index is never compressed"),
        ("cooccur a.tsv --save-vocab v.zst", "a vocabulary is never compressed"),
        ("index -o a.tsv b.tsv", "a.tsv is named like a corpus"),
    ] {
        let message = dir.refusal(arguments);
        assert!(message.contains(expected), "{arguments}: {message}");
    }
    assert_eq!((dir.read("a.tsv"), dir.read("a.idx")), (CORPUS.into(), index));
    dir.run("count a.tsv -o /dev/null --stats /dev/null");
}

#[test]
fn a_directory_is_read_without_the_jobs_own_files_and_markers() {
    let dir = Dir::with("a.tsv", CORPUS).and("_SUCCESS", "").and("stats.json", "{}");
    assert_eq!(dir.run("count . --stats stats.json").0, "cat\t1\ndog\t1\n");
}

#[test]
fn reading_nothing_is_never_silent() {
    let dir = Dir::with("a.tsv", "");
    assert!(dir.run("count a.tsv").1.contains("the corpus has no documents"));
    assert!(dir.refusal("cooccur . --glob *.TSV").contains("--glob matches no file"));
}

#[test]
fn a_vocabulary_that_matches_nothing_gets_a_warning() {
    let dir = Dir::with("a.tsv", "1\tCat Dog\n").and("upper", "Cat 1\nDog 1\n");
    assert!(dir.run("cooccur a.tsv --vocab upper").1.contains("the matrix is empty"));
    assert_eq!(dir.run("cooccur a.tsv --vocab upper --analyzer whitespace").1, "");
}

#[test]
fn csv_rows_are_not_lost_in_silence() {
    let dir = Dir::with("bare.csv", "1,cat\n2,dog\n");
    assert!(dir.run("count bare.csv --id-field 1 --text-field 2").1.contains("header"));
    let dir = dir.and("stray.csv", "id,text\n1,\"cat\n2,dog\n3,a 5\" nail\n4,elk\n");
    let message = dir.refusal("count stray.csv");
    assert!(
        message.contains("stray.csv:2: a quote is not closed, and takes in 3 lines"),
        "{message}"
    );
}

#[test]
fn flags_after_the_index_are_not_the_query() {
    let dir = Dir::with("a.tsv", CORPUS);
    dir.run("index a.tsv -o a.idx");
    assert_eq!(dir.run("search a.idx -k1 cat").0, dir.run("search a.idx cat").0);
    assert!(dir.refusal("search a.idx cat dog").contains("put the whole query in quotes"));
    assert!(dir.refusal("search a.idx --jsn").contains("search has no flag --jsn"));
}
