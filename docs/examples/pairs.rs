//! Word co-occurrence by the *pairs* algorithm: one record for each word and neighbour.
//!
//! It needs no memory of its own, and leaves all the work to the shuffle. Compare `stripes.rs`.
//!
//!     cargo run --example pairs -- FILE...

use std::io::{self, Write};

use extsort_mr::Result;
use extsort_mr::mapreduce::{Engine, Input, Job, Lines};

const WINDOW: usize = 2;

/// Writes `word<TAB>neighbour<TAB>count` for each pair.
pub fn count_pairs(
    engine: &Engine,
    input: &impl Input,
    out: &mut (impl Write + Send),
) -> Result<()> {
    let pairs = Job::new(engine).combine(|a: u64, b| a + b).map_fn(input, |record, out| {
        let text = record.text();
        let words: Vec<&str> = text.split_ascii_whitespace().collect();
        for (at, word) in words.iter().enumerate() {
            for neighbour in words[at + 1..].iter().take(WINDOW) {
                out.emit(&(word, neighbour), &1u64)?;
                out.emit(&(neighbour, word), &1u64)?;
            }
        }
        Ok(())
    })?;
    pairs.reduce_fn(
        |pair, counts, out| {
            let (word, neighbour): (String, String) = pair.decode()?;
            let mut total = 0;
            while let Some(count) = counts.next_as::<u64>()? {
                total += count;
            }
            Ok(writeln!(out, "{word}\t{neighbour}\t{total}")?)
        },
        out,
    )
}

fn main() -> Result<()> {
    let engine = Engine::new(64 << 20)?;
    count_pairs(&engine, &Lines::open(&engine, std::env::args_os().skip(1))?, &mut io::stdout())
}
