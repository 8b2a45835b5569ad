use std::collections::BTreeMap;

use super::{BATCH, TermTable};
use crate::analysis::head;

#[test]
fn numbers_and_sorts_like_a_map_through_growth_and_reuse() {
    let mut table = TermTable::new(200_000, 4 << 20).unwrap();
    for modulus in [150_001u64, 1009] {
        // Terms of 0 to 23 bytes, rich in zeros and shared prefixes.
        let terms = (0..300_000u64).map(|i| i * 7919 % modulus).map(|n| {
            (0..n % 24).map(|bit| [0, 0xFF][(n >> ((23 - bit) % 18) & 1) as usize]).collect()
        });
        let mut model = BTreeMap::new();
        for batch in terms.collect::<Vec<Vec<u8>>>().chunks(BATCH) {
            assert!(table.fullness() < 1.0);
            batch.iter().for_each(|term| table.push(term, head(term)));
            for (term, number) in batch.iter().zip(table.resolve(&mut [0; BATCH]).unwrap()) {
                let next = model.len() as u32;
                assert_eq!(model.entry(term.clone()).or_insert(next), number);
            }
        }
        assert!(table.drain().iter(&()).eq(model.iter().map(|(term, &n)| (&term[..], n))));
    }
}
