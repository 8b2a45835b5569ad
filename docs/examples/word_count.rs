//! Word count: `cargo run --example word_count FILE...`

use std::io::{self, Write};

use extsort_mr::Result;
use extsort_mr::mapreduce::{Engine, Job, Lines};

pub(crate) fn word_count(
    engine: &Engine,
    input: &Lines,
    out: &mut (impl Write + Send),
) -> Result<()> {
    let words = Job::new(engine).combine(|a: u64, b| a + b).map_fn(input, |line, out| {
        line.text().split_whitespace().try_for_each(|word| out.emit(word, &1u64))
    })?;
    words.reduce_fn(
        |word, counts, out| {
            let mut sum = 0;
            while let Some(count) = counts.next_as::<u64>()? {
                sum += count;
            }
            Ok(writeln!(out, "{}\t{sum}", word.decode::<String>()?)?)
        },
        out,
    )
}

fn main() -> Result<()> {
    let engine = Engine::new(64 << 20)?;
    word_count(&engine, &Lines::open(&engine, std::env::args_os().skip(1))?, &mut io::stdout())
}
