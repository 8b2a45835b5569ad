//! The writer and the reader against a naive model.

use std::io::Read;

use super::format::header::{SIGNATURE_BYTES, VERSION, signature};
use super::model::{Model, Random, merged, open, seal};
use super::*;
use crate::ErrorKind;
use crate::analysis::Analyzer;

fn assert_holds(index: &Index, model: &Model) {
    index.verify().unwrap();
    let (detail, mut terms) = (index.schema().detail, index.terms(0, "").unwrap());
    for (text, list) in &model.lists {
        assert_eq!(terms.next_term().unwrap().unwrap().0, text);
        let term = index.term(0, text).unwrap().unwrap();
        assert_eq!(term.df() as usize, list.len());
        assert_eq!(term.cf() as usize, list.values().map(Vec::len).sum::<usize>());
        let mut postings = term.postings().unwrap();
        for (&doc, positions) in list {
            assert_eq!(postings.next_doc().unwrap(), Some(doc.into()));
            let freq = if detail == Detail::Docs { 1 } else { positions.len() };
            assert_eq!(postings.freq().unwrap() as usize, freq);
            if detail == Detail::Positions {
                let read = std::iter::from_fn(|| postings.next_position().unwrap());
                assert_eq!(&read.collect::<Vec<_>>(), positions);
            }
        }
        assert_eq!([postings.next_doc().unwrap(), postings.next_doc().unwrap()], [None; 2]);
    }
    assert!(terms.next_term().unwrap().is_none());
    for (doc, id) in model.ids.iter().enumerate().step_by(1 + model.ids.len() / 100) {
        let document = index.document(doc as u64).unwrap();
        assert_eq!(
            (&document.id[..], document.length),
            (id.as_bytes(), model.length(doc as u32, detail))
        );
        let same_id = (0..).zip(&model.ids).filter(|(_, other)| *other == id).map(|(doc, _)| doc);
        assert!(index.find(id).unwrap().map(Result::unwrap).eq(same_id));
        let mut text = String::new();
        index.text(doc as u64).unwrap().read_to_string(&mut text).unwrap();
        assert_eq!(text, model.texts[doc]);
    }
    assert_eq!(index.find("no such id").unwrap().count(), 0);
}

#[test]
fn random_corpora_come_back_with_the_same_bytes_from_any_cuts() {
    let mut random = Random(1);
    for (documents, words, longest) in
        [(0, 1, 1), (1, 1, 1), (257, 3000, 300), (9, 5, 60_000), (50_000, 40, 16)]
    {
        let model = Model::random(&mut random, documents, words, longest);
        for detail in Detail::ALL {
            let bytes = model.bytes(detail, &mut random);
            assert!(bytes == model.bytes(detail, &mut random));
            assert_holds(&open(&bytes).unwrap(), &model);
        }
    }
}

#[test]
fn lists_may_end_at_the_edge_of_a_block_or_group() {
    let sizes = [127, 128, 129, 256, 16_383, 16_384, 16_385, 32_768];
    let text = |doc| sizes.iter().filter(|&&df| doc < df).map(|df| format!("{df} ")).collect();
    let model = Model::new(Analyzer::Words, (0..32_768).map(|doc| (doc.to_string(), text(doc))));
    assert_holds(&model.index(Detail::Positions), &model);
}

#[test]
fn advancing_lands_on_the_same_postings_as_the_model() {
    let mut random = Random(2);
    let model = Model::random(&mut random, 60_000, 30, 16);
    let index = model.index(Detail::Positions);
    for (text, list) in &model.lists {
        let (mut postings, mut target) =
            (index.term(0, text).unwrap().unwrap().postings().unwrap(), 0);
        while let Some((&doc, positions)) = list.range(target..).next() {
            assert_eq!(postings.advance(target.into()).unwrap(), Some(doc.into()));
            assert_eq!(postings.next_position().unwrap(), Some(positions[0]));
            target = doc + 1 + random.skewed(20_000) as u32;
        }
        assert_eq!(postings.advance(target.into()).unwrap(), None);
    }
}

#[test]
fn terms_that_share_long_prefixes_or_hold_nul_are_told_apart() {
    let stems =
        ["a", "a\0", "a\0\0\0\0\0\0\0\0", "one long shared prefix".replace(' ', "_").leak()];
    let words = stems.iter().flat_map(|stem| (0..90).map(move |i| format!("{stem}{i} {stem} ")));
    let model = Model::new(Analyzer::Whitespace, [("x".repeat(MAX_ID_BYTES), words.collect())]);
    let index = model.index(Detail::Positions);
    assert_holds(&index, &model);
    for prefix in stems.into_iter().chain(["", "0", "a1", "a\0\0", "one_long_s", "z"]) {
        let mut terms = index.terms(0, prefix).unwrap();
        let found =
            std::iter::from_fn(|| terms.next_term().unwrap().map(|(text, _)| text.to_vec()));
        assert!(found.eq(model.lists.keys().filter(|t| t.starts_with(prefix.as_bytes())).cloned()));
    }
    assert!(index.term(0, "a\0\0").unwrap().is_none());
}

#[test]
fn an_id_over_the_limit_is_refused() {
    let mut writer = FragmentWriter::new(Detail::Docs);
    let error = writer.document(&vec![b'x'; MAX_ID_BYTES + 1], [0], &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("over the limit of 65536"), "{error}");
}

#[test]
fn too_old_too_new_and_damaged_are_different_errors() {
    let mut bytes = Model::random(&mut Random(3), 3, 3, 3).bytes(Detail::Docs, &mut Random(0));
    for (version, kind) in [(0, ErrorKind::TooOld), (VERSION + 1, ErrorKind::TooNew)] {
        bytes[..SIGNATURE_BYTES].copy_from_slice(&signature(version));
        assert_eq!(open(&bytes).unwrap_err().kind(), kind);
    }
    bytes[8] = 9;
    assert_eq!(open(&bytes).unwrap_err().kind(), ErrorKind::Damaged);
    assert!(open(b"id\ttext\n").unwrap_err().to_string().contains("is not an index"));
}

#[test]
fn a_setting_of_a_later_release_is_too_new_and_not_damage() {
    let mut schema = Schema::nameless(Analyzer::Words.into(), Detail::Docs, false);
    schema.reading = vec![("--format".into(), "csv".into())];
    let writer = FileWriter::create(Vec::new(), format::manifest::Manifest::new(schema.clone()));
    let mut bytes = writer.unwrap().finish().unwrap().0;
    let sound = open(&bytes).unwrap();
    assert_eq!(*sound.schema(), schema);

    let name = memchr::memmem::find(&bytes, b"reading").unwrap();
    bytes[name] = b'l';
    seal(&mut bytes, &sound);
    let error = open(&bytes).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooNew);
    assert!(error.to_string().contains("the setting \"leading\""), "{error}");
}

#[test]
fn a_merge_gives_the_lists_of_a_build_however_it_is_cut() {
    let mut random = Random(4);
    let shapes = [(300, 3000, 300), (1, 1, 1), (20_000, 40, 16), (9, 5, 6000), (500, 90, 9)];
    let parts = shapes
        .map(|(documents, words, longest)| Model::random(&mut random, documents, words, longest));
    let documents =
        parts.iter().flat_map(|part| part.ids.iter().cloned().zip(part.texts.iter().cloned()));
    let whole = Model::new(Analyzer::Words, documents);
    for (detail, part_bytes) in Detail::ALL.into_iter().zip([1 << 20, 9000, 300]) {
        let dir = tempfile::tempdir().unwrap();
        for (number, part) in parts.iter().enumerate() {
            std::fs::write(dir.path().join(number.to_string()), part.bytes(detail, &mut random))
                .unwrap();
        }
        let index = Index::open(dir.path()).unwrap();
        assert_holds(&index, &whole);
        assert_holds(&open(&merged(&index, part_bytes).unwrap()).unwrap(), &whole);
    }
}
