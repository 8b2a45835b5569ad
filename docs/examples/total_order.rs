//! A total-order sort: `cargo run --example total_order FILE DIR`
//!
//! The mapper and the reducer do nothing; the partitioner does it all. Its split points are sampled
//! from the map output, so the parts are even, and joined they are the sorted file.

use std::path::Path;

use extsort_mr::mapreduce::{Engine, Job, Key, Lines, Output, Target, Values};
use extsort_mr::{Error, Result};

fn identity(line: Key<'_>, copies: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
    while copies.next()?.is_some() {
        out.put(&line)?;
        out.put(b"\n")?;
    }
    Ok(())
}

pub(crate) fn sort(engine: &Engine, input: &Lines, partitions: usize, dir: &Path) -> Result<()> {
    let job = Job::new(engine).total_order(partitions);
    let parts = Target::parts(engine, dir, partitions, "")?;
    job.map_fn(input, |line, out| out.emit(line.data, &()))?.reduce(|| identity, parts)
}

fn main() -> Result<()> {
    let [_, input, dir] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err(Error::invalid("usage: total_order FILE DIR"));
    };
    let engine = Engine::new(64 << 20)?;
    sort(&engine, &Lines::open(&engine, [input])?, 8, dir.as_ref())
}
