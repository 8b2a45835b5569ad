//! Patterns, which must find the same lines with an index of substrings as without.

use std::fs;
use std::sync::LazyLock;

use grep_matcher::Matcher;
use grep_regex::RegexMatcherBuilder;

use crate::corpus::{self, Corpus, Format};
use crate::grep::{Grep, Options};
use crate::index::model::open;
use crate::index::{Detail, Index};
use crate::jobs::index;
use crate::mapreduce::Engine;
use crate::{Budget, Result};

const TEXT: &[u8] =
    b"int alloc_page(void);\n\nKISS \xe2\x84\xaai\xc5\xbfs \xd0\x96\xd1\x83\xd0\xba\r\n\
    x++ ::= C++ \xff\xe2\x84 10.0.0.7:80 0123456789abcdef0123456789abcdef01234567 and a line that \
    goes on through the next block, aaaaaaaaaaaa abababab\nthe end\n";

/// The file of an index with substrings, of a short text in blocks of this size.
pub(super) fn substring_index(format: Format, block_bytes: u16) -> Vec<u8> {
    let (dir, engine) = (tempfile::tempdir().unwrap(), Engine::new(64 << 20).unwrap());
    let [input, output] = ["in", "out"].map(|name| dir.path().join(name));
    fs::create_dir(&input).unwrap();
    fs::write(input.join("log"), TEXT).unwrap();
    let block_bytes = Some(block_bytes);
    let options = index::Options {
        substrings: true,
        block_bytes,
        detail: Detail::None,
        ..Default::default()
    };
    let reading = options.reading(corpus::Options::default().format(format)).unwrap();
    index::run(&engine, &Corpus::open(&engine, [input], &reading).unwrap(), &options, &output)
        .unwrap();
    fs::read(output).unwrap()
}

/// The number and the text of each line that a search reports.
type Lines = Vec<(u64, Vec<u8>)>;

pub(super) fn lines(index: &Index, pattern: &str, options: &Options) -> Result<Lines> {
    let (options, mut lines) = (Options { threads: Some(1), ..options.clone() }, Vec::new());
    Grep::new(index, &[pattern], &options)?.for_each_line(|line| {
        assert!(line.each_match().all(|found| found.range.start <= found.text.len()));
        lines.push((line.number, line.text.to_vec()));
        Ok(())
    })?;
    Ok(lines)
}

/// Searches that between them read every section: by grams, by a scan, with context and across lines.
pub(super) fn searches(index: &Index) -> [Result<Lines>; 4] {
    let (context, multiline) = (
        Options { before: 1, after: 1, ..Options::default() },
        Options { multiline: true, ..Options::default() },
    );
    [
        ("next block", &context),
        ("w1 w0|kiss|::=", &context),
        ("e", &multiline),
        (r"ab\nthe", &multiline),
    ]
    .map(|(pattern, options)| lines(index, pattern, options))
}

/// The first byte has the flags, and the rest is the pattern.
pub fn grep(bytes: &[u8]) {
    static INDEXES: LazyLock<[Index; 2]> = LazyLock::new(|| {
        [(Format::Text, 7), (Format::Lines, 40)]
            .map(|(format, size)| open(&substring_index(format, size)).unwrap())
    });
    let Some((&flags, pattern)) = bytes.split_first() else { return };
    let (pattern, has) = (String::from_utf8_lossy(pattern), |bit: u8| flags >> bit & 1 == 1);
    let options = Options {
        fixed: has(0),
        ignore_case: has(1),
        smart_case: has(2),
        whole_word: has(3),
        budget: Some(Budget::new(16 << 20)),
        ..Options::default()
    };
    let Ok(found) = lines(&INDEXES[usize::from(has(4))], &pattern, &options) else { return };
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).line_terminator(Some(b'\n'));
    builder.fixed_strings(has(0)).case_insensitive(has(1)).case_smart(has(2)).word(has(3));
    let matcher = builder.build(&pattern).unwrap();
    let all = (1..).zip(TEXT[..TEXT.len() - 1].split(|&byte| byte == b'\n'));
    let expected = all.filter(|(_, line)| matcher.is_match(line) == Ok(true));
    assert_eq!(found, Vec::from_iter(expected.map(|(number, line)| (number, line.to_vec()))));
}

#[test]
fn a_changed_byte_gives_an_error_or_the_right_lines_and_fails_verify() {
    use crate::ErrorKind::Damaged;
    use crate::index::model::seal;

    let bytes = substring_index(Format::Lines, 100);
    let sound = open(&bytes).unwrap();
    let right = searches(&sound).map(Result::unwrap);
    assert!(right.iter().all(|lines| !lines.is_empty()));
    let before: u64 = sound.info().sections().take_while(|it| it.0 != "grams").map(|it| it.1).sum();
    let grams = before as usize
        ..(before + sound.info().sections().find(|it| it.0 == "grams").unwrap().1) as usize;
    let dir = tempfile::tempdir().unwrap();
    // The rows are alike, so a sample of their bytes will do.
    for at in (0..bytes.len()).filter(|at| !grams.contains(at) || at % 101 == 0) {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        fs::write(dir.path().join("i"), &changed).unwrap();
        let verdict =
            Index::open_bounded(dir.path().join("i"), &Budget::new(64 << 20)).and_then(|index| {
                for (answer, right) in searches(&index).into_iter().zip(&right) {
                    assert!(
                        answer.map_or_else(|it| it.kind() == Damaged, |it| it == *right),
                        "byte {at}"
                    );
                }
                index.verify()
            });
        assert_eq!(verdict.unwrap_err().kind(), Damaged, "byte {at}");

        // With its checksum forged too, a search may be wrong but must end.
        seal(&mut changed, &sound);
        let Ok(forged) = open(&changed) else { continue };
        let _ = searches(&forged);
        let block_starts = grams.start - grams.len() / 512..grams.start;
        assert!(
            forged.verify().is_err() || !(grams.contains(&at) || block_starts.contains(&at)),
            "byte {at}"
        );
    }
}
