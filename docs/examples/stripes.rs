//! Word co-occurrence by the *stripes* algorithm: one record for each word, with all its neighbours.
//!
//! It sorts far fewer records than `pairs.rs`. The price is that the reducer holds a whole row, so
//! the commonest word decides its memory, which the engine's cap does not cover.
//!
//!     cargo run --example stripes -- FILE...

use std::collections::BTreeMap;
use std::io::{self, Write};

use extsort_mr::Result;
use extsort_mr::codec::{Decode, Encode};
use extsort_mr::mapreduce::{Engine, Input, Job, Lines};

const WINDOW: usize = 2;

/// How often each neighbour was seen.
#[derive(Default)]
struct Stripe(BTreeMap<String, u64>);

impl Stripe {
    fn add(&mut self, neighbour: String, count: u64) {
        *self.0.entry(neighbour).or_default() += count;
    }
}

impl Encode for Stripe {
    fn encode(&self, out: &mut Vec<u8>) {
        (self.0.len() as u32).encode(out);
        self.0.iter().for_each(|cell| cell.encode(out));
    }
}

impl Decode for Stripe {
    fn decode(bytes: &mut &[u8]) -> Result<Self> {
        let cells = (0..u32::decode(bytes)?).map(|_| <(String, u64)>::decode(bytes));
        cells.collect::<Result<_>>().map(Self)
    }
}

/// Writes `word<TAB>neighbour:count neighbour:count` for each word.
pub fn count_stripes(
    engine: &Engine,
    input: &impl Input,
    out: &mut (impl Write + Send),
) -> Result<()> {
    let stripes = Job::new(engine).map_fn(input, |record, out| {
        let text = record.text();
        let words: Vec<&str> = text.split_ascii_whitespace().collect();
        for (at, word) in words.iter().enumerate() {
            let before = words[..at].iter().rev().take(WINDOW);
            let mut stripe = Stripe::default();
            for neighbour in before.chain(words[at + 1..].iter().take(WINDOW)) {
                stripe.add(neighbour.to_string(), 1);
            }
            if !stripe.0.is_empty() {
                out.emit(word, &stripe)?;
            }
        }
        Ok(())
    })?;
    stripes.reduce_fn(
        |word, stripes, out| {
            let mut row = Stripe::default();
            while let Some(Stripe(cells)) = stripes.next_as()? {
                cells.into_iter().for_each(|(neighbour, count)| row.add(neighbour, count));
            }
            let cells: Vec<_> =
                row.0.iter().map(|(word, count)| format!("{word}:{count}")).collect();
            Ok(writeln!(out, "{}\t{}", word.decode::<String>()?, cells.join(" "))?)
        },
        out,
    )
}

fn main() -> Result<()> {
    let engine = Engine::new(64 << 20)?;
    count_stripes(&engine, &Lines::open(&engine, std::env::args_os().skip(1))?, &mut io::stdout())
}
