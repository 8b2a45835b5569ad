//! Indexes that are forged together with their checksums.

use std::io::{self, Read};
use std::sync::LazyLock;

use super::grep::{self, substring_index};
use crate::Result;
use crate::analysis::Analyzer;
use crate::corpus::Format;
use crate::index::model::{Model, Random, merged, open, seal};
use crate::index::{Detail, Export, Index};
use crate::search::{PageOptions, Query, Searcher};

/// Tiny ones and ones with lists of several blocks, at each level of detail, and frozen ones: with
/// fields, segments and deletions, and of format 1. The last have substrings, and words as written.
static INDEXES: LazyLock<Vec<(Vec<u8>, Index)>> = LazyLock::new(|| {
    let models = [(4, 4, 8), (300, 40, 8)].map(|(documents, words, longest)| {
        Model::random(&mut Random(1), documents, words, longest)
    });
    let files = |model: &Model| Detail::ALL.map(|detail| model.bytes(detail, &mut Random(0)));
    let frozen: [&[u8]; _] = [
        include_bytes!("../../fixtures/v2/fields.idx"),
        include_bytes!("../../fixtures/v2/changed.idx"),
        include_bytes!("../../fixtures/v1/words.idx"),
    ];
    let substrings = [Format::Text, Format::Lines].map(|format| substring_index(format, 100));
    let texts = (0..40).map(|doc| (doc.to_string(), format!("w{}s w{doc}ing", doc % 3)));
    let stems = Model::new(Analyzer::English, texts).bytes(Detail::Positions, &mut Random(0));
    let files = models.iter().flat_map(files).chain(frozen.map(Vec::from));
    let files = files.chain(substrings).chain([stems]);
    files.map(|file| (file.clone(), open(&file).unwrap())).collect()
});

/// The first byte chooses an index. Each three after it give a place and the byte to put there,
/// so that the sections keep the sizes that opening checks.
pub fn index(bytes: &[u8]) {
    let Some((&choice, edits)) = bytes.split_first() else { return };
    let (file, original) = &INDEXES[usize::from(choice) % INDEXES.len()];
    let mut file = file.clone();
    for &[low, high, byte] in edits.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high])) % file.len();
        file[at] = byte;
    }
    seal(&mut file, original);
    let Ok(index) = open(&file) else { return };
    let sound = index.verify().is_ok();
    for error in ask(&index).into_iter().filter_map(Result::err) {
        // To stay in constant memory, `verify` does not parse stored records.
        let is_record = index.schema().records && error.to_string().contains("text section");
        let damaged = error.kind() == crate::ErrorKind::Damaged && !is_record;
        assert!(!(sound && damaged), "verify passed an index that a reader finds damaged: {error}");
    }
    let merged = merged(&index, 200).and_then(|file| open(&file)?.verify());
    assert!(!sound || merged.is_ok(), "a sound index has an unsound merge: {merged:?}");
}

fn ask(index: &Index) -> Vec<Result<()>> {
    let search = |text| {
        let (query, searcher) = (Query::parse(text, index)?, Searcher::new(index));
        searcher.count(&query)?;
        let hits = searcher.top(&query, 2)?;
        hits.first().map_or(Ok(()), |hit| searcher.snippet(&query, hit.doc).map(drop))
    };
    let get = || {
        for doc in index.find("d7")?.chain([Ok(index.info().documents / 2)]) {
            index.text(doc?)?.read_to_end(&mut Vec::new())?;
        }
        Ok(())
    };
    let page = |(sort, facets): (&str, &[&str])| {
        let facets = facets.iter().copied().map(String::from).collect();
        let (sort, collapse) = (vec![sort.into(), "id".into()], Some("tags".into()));
        let options = PageOptions { k: 2, sort, collapse, facets, ..PageOptions::default() };
        Searcher::new(index).page(&Query::all(), &options).map(drop)
    };
    let pages = [("tags:r", &[][..]), ("id", &["tags", "id"])].map(page);
    let suggestions = Searcher::new(index).suggest("w", 3, None).map(drop);
    let export = |field, form| index.export_field(field, form, None::<&[&str]>, &mut io::sink());
    let fields = 0..index.schema().fields.len();
    let exports =
        fields.flat_map(|field| [Export::Postings, Export::Ciff].map(|form| export(field, form)));
    let searches = [
        "w0 w1 w9 -w3",
        "+w0 +w2*",
        "\"w0 w1\" \"w1 w0 w0\"~2",
        "+heron +tags:[g TO x] title:wren",
        "+*:* -id:>=103",
        "w12~1 w1ign~2",
    ];
    let greps = grep::searches(index).map(|lines| lines.map(drop));
    let others = exports.chain(pages).chain([get(), suggestions]).chain(greps);
    searches.map(search).into_iter().chain(others).collect()
}

#[test]
fn random_edits_break_no_rule() {
    let rounds = std::env::var("SWEEP_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let mut random = Random(1);
    for _ in 0..600 * rounds {
        let mut bytes: Vec<_> =
            (0..4 + 3 * random.skewed(4)).map(|_| random.below(256) as u8).collect();
        bytes.iter_mut().skip(3).step_by(3).for_each(|byte| *byte >>= random.below(8));
        let passed = std::panic::catch_unwind(|| index(&bytes));
        assert!(passed.is_ok(), "{bytes:?}");
    }
}
