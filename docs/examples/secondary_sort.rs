//! A secondary sort with a custom partitioner: `cargo run --example secondary_sort READINGS DIR`
//!
//! The input's lines are `year month temperature`. The output has a part for each quarter of the
//! year, with each month's three highest temperatures and their years.

use std::io::Write;
use std::path::Path;

use extsort_mr::codec::{Desc, decode};
use extsort_mr::mapreduce::{
    Emitter, Engine, Job, Key, Lines, Output, Partitioner, Record, Reducer, Target, Values,
};
use extsort_mr::{Error, Result};

fn parse(line: &str) -> Option<(u16, u8, f32)> {
    let mut fields = line.split_whitespace();
    let (year, month) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    (1..=12).contains(&month).then_some((year, month, fields.next()?.parse().ok()?))
}

fn map(line: Record<'_>, out: &mut Emitter) -> Result<()> {
    let place = || format!("{}, byte {}", line.file, line.offset);
    let (year, month, temperature) = parse(&line.text())
        .ok_or_else(|| Error::input(place(), "expected `year month temperature`"))?;
    out.emit(&(month, Desc(temperature)), &year)
}

struct ByQuarter;

impl Partitioner for ByQuarter {
    fn partitions(&self) -> usize {
        4
    }

    fn partition(&self, month: Key<'_>) -> Result<usize> {
        Ok(usize::from(month.group::<u8>()? - 1) / 3)
    }
}

struct TopThree;

impl Reducer for TopThree {
    fn setup(&mut self, out: &mut Output<'_>) -> Result<()> {
        let quarter = out.partition() + 1;
        Ok(writeln!(out, "# quarter {quarter}")?)
    }

    fn reduce(
        &mut self,
        month: Key<'_>,
        years: &mut Values<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        // The warmest come first, so the rest can be left unread.
        for _ in 0..3 {
            let Some((temperature, year)) = years.next_pair()? else { break };
            let (Desc::<f32>(temperature), year) = (decode(temperature)?, decode::<u16>(year)?);
            writeln!(out, "{}\t{temperature}\t{year}", month.group::<u8>()?)?;
        }
        out.tally().count("months", 1);
        Ok(())
    }
}

pub(crate) fn warmest(engine: &Engine, input: &Lines, dir: &Path) -> Result<()> {
    let job = Job::new(engine).group_by::<u8>().partition_by(ByQuarter);
    job.map_fn(input, map)?.reduce(|| TopThree, Target::parts(engine, dir, 4, "")?)
}

fn main() -> Result<()> {
    let [_, input, dir] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err(Error::invalid("usage: secondary_sort READINGS DIR"));
    };
    let engine = Engine::new(64 << 20)?;
    warmest(&engine, &Lines::open(&engine, [input])?, dir.as_ref())
}
