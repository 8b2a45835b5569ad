use std::convert::Infallible;
use std::ops::Range;

use caseless::Caseless;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::filter::Filter;
use super::sink::Sink;
use super::snowball::Language;
use super::*;

type Found = Vec<(u64, Vec<u8>, Range<usize>)>;

fn collect(found: &mut Found) -> impl FnMut(Token<'_>) -> Result<(), Infallible> {
    |token| {
        assert_eq!(token.head, head(token.term));
        assert!((1..=MAX_TERM_BYTES).contains(&token.term.len()));
        found.push((token.position, token.term.to_vec(), token.span));
        Ok(())
    }
}

/// The tokens of `text`, on which the vector and portable paths must agree.
fn tokens(analysis: impl Into<Analysis>, text: &[u8]) -> (Found, Counts) {
    let analysis = analysis.into();
    let uncached = Tokenizer::with_filter(analysis, |analysis| Filter::new(analysis, 0));
    let [vector, portable] =
        [Tokenizer::new(analysis), uncached.portable()].map(|mut tokenizer| {
            let mut found = Found::new();
            let Ok(tally) = tokenizer.tokenize(text, collect(&mut found));
            assert_eq!(tally.tokens, found.len() as u64);
            (found, tally)
        });
    assert_eq!(vector, portable);
    vector
}

/// The terms joined by spaces, with `-` for each empty position before one.
fn terms(analyzer: impl Into<Analysis>, text: impl AsRef<[u8]>) -> String {
    let mut terms = Vec::new();
    for (position, term, _) in tokens(analyzer, text.as_ref()).0 {
        terms.resize(position as usize, "-".to_owned());
        terms.push(String::from_utf8_lossy(&term).into_owned());
    }
    terms.join(" ")
}

#[test]
fn words_are_normalised_and_folded() {
    for (text, expected) in [
        ("It is, what_it IS: 3.14", "it is what it is 3 14"),
        ("Straße STRASSE ὈΔΥΣΣΕΎΣ ὀδυσσεύς", "strasse strasse ὀδυσσεύσ ὀδυσσεύσ"),
        ("cafe\u{301} CAFÉ ﬁn Ｆｕｌｌ x²", "café café fin full x2"),
        ("今天下雨了，iPhone手机", "今 天 下 雨 了 iphone 手 机"),
        ("ｶﾞｽ か\u{3099}す 한국어", "ガ ス が す 한국어"),
        ("½ ゟ 葛\u{E0100} ❤\u{FE0F} don’t", "1 2 よ り 葛 don t"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
    ] {
        assert_eq!(terms(Analyzer::Words, text), expected);
    }
}

#[test]
fn whitespace_changes_nothing() {
    let (found, tally) = tokens(Analyzer::Whitespace, b"It\x0Bit,\0 \xFF\r\n\xC2\xA0a");
    let found: Vec<_> = found.iter().map(|token| &token.1[..]).collect();
    assert_eq!(found, [&b"It"[..], b"it,\0", b"\xFF", b"\xC2\xA0a"]);
    assert_eq!(tally.invalid, 1);
}

#[test]
fn long_words_leave_their_position_empty() {
    for analyzer in [Analyzer::Words, Analyzer::Whitespace] {
        for long in ["x".repeat(256), "é".repeat(128), "x".repeat(1 << 20)] {
            let text = format!("a {long} b");
            assert_eq!(terms(analyzer, &text), "a - b");
            assert_eq!(tokens(analyzer, text.as_bytes()).1.dropped, 1);
        }
        assert_eq!(terms(analyzer, "x".repeat(255)), "x".repeat(255));
    }
    assert_eq!(terms(Analyzer::Words, "𝐚".repeat(255)), "a".repeat(255));
}

#[test]
fn invalid_bytes_separate_words_and_are_counted() {
    for analyzer in [Analyzer::Words, Analyzer::English, Analyzer::Cjk] {
        let text = b"foo \xFF bar\xE9baz";
        assert_eq!(terms(analyzer, text), "foo bar baz");
        assert_eq!(tokens(analyzer, text).1.invalid, 2);
    }
}

#[test]
fn english_follows_lucene() {
    for (text, expected) in [
        ("The cat's whiskers are Bob’S", "- cat whisker - bob"),
        ("U.S.A. 3.14 1,000 a,b x:y 2:3 don't", "u.s.a 3.14 1,000 - b x:y 2 3 don't"),
        ("snake_case ___ e-mail it's v1.x", "snake_cas e mail - v1 x"),
        ("İstanbul cafés 北京 ภาษาไทย 😀 ★ # ½", "istanbul café 北 京 ภาษาไทย 😀 ★"),
    ] {
        assert_eq!(terms(Analyzer::English, text), expected);
    }
    for letter in ["x", "ж"] {
        let pieces = [255, 255, 90].map(|len| letter.repeat(len));
        assert_eq!(terms(Analyzer::English, pieces.concat()), pieces.join(" "));
    }
}

#[test]
fn every_step_of_the_stemmer_applies() {
    for (words, stems) in [
        ("glasses berries boss dogs us", "glass berri boss dog us"),
        ("speed freed guaranteed walked red", "speed freed guarante walk red"),
        ("rotated doubled prized running spelling hoping", "rotat doubl prize run spell hope"),
        ("story spy yyy saying", "stori spy yyi sai"),
        ("educational possibly geology analogy", "educ possibl geologi analog"),
        ("organization usefulness sensitivity", "organ us sensit"),
        ("duplicate creative critical darkness", "duplic creativ critic dark"),
        ("management attraction opinion religion", "manag attract opinion religion"),
        ("compile late install tall", "compil late instal tall"),
        ("internationalizations", "internation"),
    ] {
        assert_eq!(terms(Analyzer::English, words), stems);
    }
}

#[test]
fn cjk_makes_bigrams_of_what_touches() {
    for (text, expected) in [
        ("今天下雨，雨 ok", "今天 天下 下雨 雨 ok"),
        ("東京タワーへ", "東京 京タ タワ ワー ーへ"),
        ("ﾊﾟｿｺﾝ Ｔｅｓｔ一", "パソ ソコ コン test 一"),
        ("人々の〆切", "人 々 の 切"),
        ("한국어 한국abc", "한국 국어 한국abc"),
        ("an apple at www dogs", "an apple - - dogs"),
        ("天，下雨。了か天下", "天 下雨 了か か天 天下"),
        ("天下\u{FE00}雨", "天下 下\u{FE00} \u{FE00}雨"),
    ] {
        assert_eq!(terms(Analyzer::Cjk, text), expected);
    }
}

#[test]
fn spans_point_at_the_source() {
    let text = "The Cafés, 下雨了";
    let spans = |analyzer| -> Vec<_> {
        tokens(analyzer, text.as_bytes()).0.into_iter().map(|token| &text[token.2]).collect()
    };
    assert_eq!(spans(Analyzer::Words), ["The", "Cafés", "下", "雨", "了"]);
    assert_eq!(spans(Analyzer::English), ["Cafés", "下", "雨", "了"]);
    assert_eq!(spans(Analyzer::Cjk), ["Cafés", "下雨", "雨了"]);
}

#[test]
fn a_prefix_is_folded() {
    let starts = |analyzer: &Analyzer| Prefix::new("ＲunninG", (*analyzer).into()).starts.concat();
    let expected = ["running", "ＲunninG", "ｒunning", "running"].map(str::as_bytes);
    assert!(Analyzer::ALL[..4].iter().map(starts).eq(expected));
}

#[test]
fn without_a_list_of_words_each_start_of_a_word_is_guessed_to_have_its_term() {
    for (analysis, words) in [
        (Analyzer::English.into(), "congestion organization happy generalities relational"),
        (Analysis::new(Analyzer::English, true), "Cafés naïveté"),
        (Analyzer::German.into(), "Mädchenschaft"),
    ] {
        let analysis = Analysis { revision: 2, ..analysis };
        for word in words.split(' ') {
            let term = terms(analysis, word);
            let ends = word.char_indices().map(|(at, c)| at + c.len_utf8());
            for typed in ends.map(|end| &word[..end]) {
                assert!(Prefix::new(typed, analysis).ends_with(term.as_bytes()), "{typed} {term}");
            }
        }
    }
    assert!(!Prefix::new("congestion", second(Analyzer::English)).ends_with(b"conger"));
}

#[test]
fn invisible_characters_leave_a_word_whole_from_revision_2() {
    for invisible in "\u{AD}\u{200C}\u{200D}\u{200E}\u{2060}\u{FEFF}\u{34F}".chars() {
        let text = "_night_inga_le_ _ owl".replace('_', &invisible.to_string());
        for analyzer in [Analyzer::Words, Analyzer::English, Analyzer::Cjk, Analyzer::German] {
            assert_eq!(terms(analyzer, &text), terms(analyzer, "nightingale owl"));
        }
    }
    let first = |analyzer: Analyzer| Analysis { revision: 1, ..analyzer.into() };
    assert_eq!(terms(first(Analyzer::Words), "night\u{AD}in\u{34F}gale"), "night in\u{34F}gale");
    assert_eq!(terms(first(Analyzer::English), "o\u{AD}wl"), "o\u{AD}wl");
    assert_eq!(terms(Analyzer::Words, "owl\u{200B}wren"), "owl wren");
    assert_eq!(terms(Analyzer::English, "👩\u{200D}🔬"), "👩\u{200D}🔬");
    assert_eq!(terms(Analyzer::Cjk, "今\u{2060}天下"), "今天 天下");
}

#[test]
fn scripts_without_spaces_have_a_term_for_each_letter_from_revision_2() {
    for (text, expected) in [
        ("กลางวัน ๑๒ok", "ก ล า ง วั น ๑๒ok"),
        ("ນອນ ខ្មែរ မြန်မာ", "ນ ອ ນ ខ្ មែ រ မြ န် မာ"),
        ("ท\u{E33} ท\u{E4D}า", "ท\u{E4D} า ท\u{E4D} า"),
    ] {
        assert_eq!(terms(Analyzer::Words, text), expected);
    }
    assert_eq!(terms(Analysis { revision: 1, ..Analysis::default() }, "กลางวัน"), "กลางวัน");
}

#[test]
fn a_language_drops_its_stop_words_and_stems_the_rest() {
    for (analyzer, text, expected) in [
        (Analyzer::German, "Die Häuser, daß Haus", "- haus - haus"),
        (Analyzer::French, "L'école des chevaux", "- écol - cheval"),
        (Analyzer::Russian, "Ещё КНИГИ и книга", "- книг - книг"),
        (Analyzer::Greek, "Αυτός άνθρωπος", "- ανθρωπ"),
        (Analyzer::Romanian, "și şi cărțile", "- - cărț"),
        (Analyzer::Turkish, "IRMAK ırmak İzmir izmir", "ırmak ırmak izmir izmir"),
    ] {
        assert_eq!(terms(analyzer, text), expected);
    }
}

/// If this fails after a crate was raised, stored indexes would no longer find their words.
#[test]
fn stems_and_stop_words_are_frozen() {
    let mut unseen: Vec<_> = Analyzer::ALL[4..].into();
    for line in include_str!("../../fixtures/stems.tsv").lines() {
        let [name, words, expected] = line.split('\t').collect::<Vec<_>>()[..] else { panic!() };
        let analyzer: Analyzer = name.parse().unwrap();
        unseen.retain(|other| *other != analyzer);
        assert_eq!(terms(second(analyzer), words), expected, "{name}");
        // Arabic words are respelled before they are stemmed.
        assert!(analyzer == Analyzer::Arabic || terms(analyzer, words) == expected, "{name}");
    }
    assert_eq!(unseen, []);
    let digest = |analysis: fn(Analyzer) -> Analysis| {
        let languages = Analyzer::ALL.iter().filter_map(|&it| Language::of(analysis(it)));
        languages.fold(0, |digest, language| {
            let mut words: Vec<_> = language.stop_words().iter().map(String::as_str).collect();
            assert!(words.len() > 40);
            words.sort();
            xxhash_rust::xxh3::xxh3_64_with_seed(words.join(" ").as_bytes(), digest)
        })
    };
    assert_eq!(
        [digest(second), digest(Analysis::from)],
        [18_164_844_878_260_544_173, 15_287_037_206_487_762_244]
    );
}

fn second(analyzer: Analyzer) -> Analysis {
    Analysis { revision: 2, ..analyzer.into() }
}

#[test]
fn nouns_are_no_stop_words_from_revision_3() {
    for (analyzer, nouns) in [
        (Analyzer::Arabic, "ذهب دولار أكتوبر"),
        (Analyzer::French, "été avions est"),
        (Analyzer::Spanish, "sentido estado"),
    ] {
        assert!(nouns.split(' ').all(|noun| !terms(analyzer, noun).is_empty()), "{analyzer}");
        assert_eq!(terms(second(analyzer), nouns), "");
    }
}

#[test]
fn the_spellings_and_forms_of_a_word_share_its_term() {
    let folded = |analyzer| Analysis::new(analyzer, true);
    for (analysis, words) in [
        (Analyzer::Arabic.into(), "المدرسة المدرسه مدرسة مدرسه مَدْرَسَة مدرســة"),
        (Analyzer::Arabic.into(), "أكتوبر اكتوبر"),
        (Analyzer::Arabic.into(), "مستشفى مستشفي"),
        (Analyzer::Arabic.into(), "١٩٧٣ 1973"),
        (Analyzer::Turkish.into(), "Türkiye Türkiye'de Türkiye’nin TÜRKİYE'DE"),
        (Analyzer::Turkish.into(), "Ankara Ankara'da ANKARA'NIN 'Ankara'"),
        (Analyzer::Romanian.into(), "cărțile cărţile"),
        (folded(Analyzer::French), "données donnees donné donner"),
        (folded(Analyzer::Portuguese), "informação informacao informações"),
        (folded(Analyzer::Russian), "красивый красивыи красивая"),
        (folded(Analyzer::Turkish), "kitapları kitaplari kitap"),
    ] {
        let mut found: Vec<_> = words.split(' ').map(|word| terms(analysis, word)).collect();
        found.dedup();
        assert!(found.len() == 1 && !found[0].is_empty(), "{words}: {found:?}");
    }
    assert_eq!(terms(second(Analyzer::Turkish), "Ankara'nın"), "ankar nın");
}

#[test]
fn every_word_is_found_without_its_accents() {
    let lines = include_str!("../../fixtures/stems.tsv").lines();
    let words = lines.flat_map(|line| line.split('\t').nth(1).unwrap().split(' '));
    for word in words.filter(|word| !word.is_ascii()) {
        let plain: String = accents::remove(word.chars()).collect();
        for &analyzer in Analyzer::ALL {
            let term = |word: &str| terms(Analysis::new(analyzer, true), word);
            assert_eq!(term(word), term(&plain), "{analyzer}");
        }
    }
}

#[test]
fn accents_are_removed_under_any_analyzer() {
    let folded = |analyzer, text: &str| terms(Analysis::new(analyzer, true), text);
    assert_eq!(
        folded(Analyzer::Words, "Crème cafe\u{301} Łódź søster œuf Việt"),
        "creme cafe lodz soster oeuf viet"
    );
    assert_eq!(folded(Analyzer::Words, "ά ё שָׁלוֹם كَتَبَ"), "α е שלום كتب");
    assert_eq!(folded(Analyzer::Words, "हिन्दी が 한국어 วัน"), "हिन्दी が 한국어 วั น");
    assert_eq!(folded(Analyzer::Whitespace, "É, \u{301} ≠"), "E, - ≠");
    assert_eq!(folded(Analyzer::English, "the cafés"), "- cafe");
    assert_eq!(folded(Analyzer::Cjk, "café ガス"), "cafe ガス");
    assert_eq!(folded(Analyzer::French, "à écoles"), "- ecol");
}

/// Texts of several windows, with every kind of edge next to every other.
fn texts() -> impl Strategy<Value = Vec<u8>> {
    let others = ["é", "É", "ß", "\u{301}", "ж", "Σ", "天", "か", "カ", "한", "’", "，", "א", "😀"];
    let piece = prop_oneof![
        400 => "[a-cA-Cesy0-2]{1,5}".prop_map(String::into_bytes),
        300 => "[ \n.,;:'_\"#\0@`{/-]".prop_map(String::into_bytes),
        40 => prop::sample::select(others.to_vec()).prop_map(|s| s.as_bytes().to_vec()),
        10 => any::<u8>().prop_map(|byte| vec![byte]),
        2 => (250..260usize).prop_map(|len| vec![b'x'; len]),
        1 => (4080..4110usize).prop_map(|len| vec![b'x'; len]),
    ];
    prop::collection::vec(piece, 0..2000).prop_map(|pieces| pieces.concat())
}

/// Positions and terms, less the terms that are too long.
fn numbered(terms: impl Iterator<Item = Vec<u8>>) -> Vec<(u64, Vec<u8>)> {
    let terms = terms.filter(|term| !term.is_empty());
    (0..).zip(terms).filter(|(_, term)| term.len() <= MAX_WORD_BYTES).collect()
}

fn naive_words(text: &[u8]) -> Vec<(u64, Vec<u8>)> {
    use GeneralCategoryGroup::{Letter, Mark, Number};
    let mut spaced = String::new();
    let mut after_ideograph = false;
    for c in String::from_utf8_lossy(text).chars() {
        let group = c.general_category_group();
        let ideograph = ('\u{3041}'..='\u{9FFF}').contains(&c);
        if group != Mark && (std::mem::replace(&mut after_ideograph, ideograph) || ideograph) {
            spaced.push(' ');
        }
        spaced.push(if matches!(group, Letter | Mark | Number) { c } else { ' ' });
    }
    let fold = |word: &str| word.nfkc().default_case_fold().nfkc().collect::<String>().into();
    numbered(spaced.split(' ').map(fold))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn words_and_whitespace_equal_naive_models(text in texts()) {
        let split = text.split(|byte| b" \t\n\x0B\x0C\r".contains(byte)).map(<[u8]>::to_vec);
        let invalid = text.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
        for (analyzer, model) in
            [(Analyzer::Words, naive_words(&text)), (Analyzer::Whitespace, numbered(split))]
        {
            let (found, tally) = tokens(analyzer, &text);
            let found: Vec<_> = found.into_iter().map(|token| (token.0, token.1)).collect();
            prop_assert_eq!(found, model);
            prop_assert_eq!(tally.invalid, invalid as u64);
        }
    }

    #[test]
    fn the_ascii_shortcut_equals_the_unicode_word_breaks(text in texts()) {
        for analyzer in [Analyzer::English, Analyzer::Cjk, Analyzer::Turkish] {
            let mut model = Found::new();
            let mut filter = Filter::new(analyzer.into(), 0);
            let mut sink = Sink::new(&mut filter, collect(&mut model));
            let all = 0..text.len();
            let Ok(()) = candidate::unicode(analyzer.into(), &text, all, &mut String::new(), &mut sink);
            drop(sink);
            prop_assert_eq!(tokens(analyzer, &text).0, model);
        }
    }

    #[test]
    fn a_language_is_words_and_its_stemmer(
        text in "([a-zäéığş]{1,20} |[а-я]{1,20} |[α-ωά]{1,9} |[ء-ي]{1,9} |\\PC){0,60}",
    ) {
        let text = text.repeat(2);
        for &analyzer in &Analyzer::ALL[4..] {
            let language = Language::of(second(analyzer)).unwrap();
            let text = if analyzer == Analyzer::Turkish { text.to_lowercase() } else { text.clone() };
            let mut model = tokens(Analyzer::Words, text.as_bytes()).0;
            model.retain_mut(|(_, term, _)| {
                let word = String::from_utf8(term.clone()).unwrap();
                if !language.stem(&word).is_empty() {
                    *term = language.stem(&word).as_bytes().into();
                }
                !language.is_stop_word(&word)
            });
            prop_assert_eq!(tokens(second(analyzer), text.as_bytes()).0, model);
        }
    }
}
