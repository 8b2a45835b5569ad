use super::*;

/// Each group's texts are equal, and lower than the next group's.
fn assert_ascending(letters: &str, groups: &[&[&str]]) {
    let modifiers = Modifiers::parse(letters).unwrap();
    let order = Order::new(Vec::new(), modifiers, Fields::Blanks, true).unwrap();
    let key = |text: &str| KeyEncoder::new(&order).encode(text.as_bytes()).0.to_vec();
    for group in groups {
        assert!(group.iter().all(|text| key(text) == key(group[0])), "-{letters}: {group:?}");
    }
    for text in groups.concat() {
        let followed = [key(text), b"\x01\x01more".to_vec()].concat();
        assert_eq!(order.keys_len(&followed), key(text).len(), "-{letters}: {text}");
    }
    for pair in groups.windows(2) {
        let (low, high) = (key(pair[0][0]), key(pair[1][0]));
        assert!(low < high && !high.starts_with(&low), "-{letters}: {pair:?}");
    }
}

#[test]
fn numbers_have_unlimited_precision() {
    let (long, longer) = ("9".repeat(125), "1".repeat(126));
    let longest = "1".repeat(70_000);
    let zeros = ["0", "-0.0", "+5", "abc", ""];
    assert_ascending(
        "n",
        &[&["-10"], &["-1.01"], &["-1"], &zeros, &[".001"], &["1", " 01.0", "1e3"]],
    );
    assert_ascending("n", &[&["100"], &["100.5"], &["101"], &[&long], &[&longer], &[&longest]]);
}

#[test]
fn general_numbers_are_long_doubles() {
    assert_ascending(
        "g",
        &[&["x", ""], &["-nan"], &["nan", "NaN(1)"], &["-inf", "-1e5000"], &["-1"]],
    );
    assert_ascending(
        "g",
        &[&["0", "-0", "1e-5000", "0x"], &["4e-4951"], &["16", "0x1p4", "+.16E2"]],
    );
    assert_ascending("g", &[&["9007199254740992"], &["9007199254740993"], &["1e400"], &["inf"]]);
}

#[test]
fn units_outrank_digits() {
    assert_ascending(
        "h",
        &[&["-1M"], &["-9K"], &["0", "0G"], &["5000"], &["1k", "1.K"], &["1R"], &["1Q"]],
    );
}

#[test]
fn versions_follow_the_manual() {
    assert_ascending(
        "V",
        &[&[""], &["."], &[".."], &[".1"], &[".a9"], &[".a10"], &["~"], &["0", "00"]],
    );
    assert_ascending("V", &[&["a~"], &["a", "a0"], &["a-8.txt"], &["a-8.2.txt"], &["a-10"]]);
}

#[test]
fn text_and_months_are_filtered_and_reversed() {
    assert_ascending("df", &[&["", "-"], &["a", "A.", "\0a"], &["a b"]]);
    assert_ascending("ir", &[&["a~"], &["a", "\ta"], &[""]]);
    assert_ascending("Mr", &[&["dec"], &[" Janet", "JAN"], &["ja", ""]]);
}

#[test]
fn a_reversed_record_comes_back() {
    let order = Order::new(Vec::new(), Modifiers::REVERSE, Fields::Blanks, false).unwrap();
    let record: Vec<u8> = (0..=255).chain([1, 1, 0]).chain([7; 600]).collect();
    let mut encoder = KeyEncoder::new(&order);
    let (key, value) = encoder.encode(&record);
    let mut decoded = Vec::new();
    order.decode(key, value, &mut decoded).unwrap();
    assert_eq!(decoded, record);
}
