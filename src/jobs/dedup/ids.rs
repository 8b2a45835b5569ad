//! From the positions of losers and winners to their ids, for `--removed` and `--mark`.

use super::context::Dedup;
use super::document::{Doc, Losers};
use super::join::map_beside;
use crate::corpus::Corpus;
use crate::index::escape_id;
use crate::mapreduce::{Cursor, Dataset, Emitter, Position, Reread};
use crate::{Error, OutputFile, Result};

pub(super) type Ids = Dataset<Position, Vec<u8>>;

/// Reads `corpus` again for the id of each record.
pub(super) fn ids(dedup: &Dedup<'_>, corpus: &Corpus) -> Result<Ids> {
    let job = dedup.job.clone().emits();
    job.map_only_fn(&Reread(corpus), |record, out| out.emit(&out.position(), record.id))
}

pub(super) fn id_at(
    ids: &mut Cursor<'_, Position, Vec<u8>>,
    position: Position,
) -> Result<Vec<u8>> {
    ids.get(&position)?
        .ok_or_else(|| Error::invalid("a record was not there when the input was read again"))
}

/// The input's `losers` in order, each with its winner's id. `input` has the input's ids.
pub(super) fn winners_ids(dedup: &Dedup<'_>, losers: &Losers, input: &Ids) -> Result<Ids> {
    let job = || dedup.job.clone();
    let reference = dedup.reference.map(|corpus| ids(dedup, corpus)).transpose()?;
    let reference = reference.as_ref().unwrap_or(input);
    let by_winner = job().emits::<Doc, Position>().map_fn(losers, |(loser, winner), out| {
        if loser.is_input { out.emit(&winner, &loser.position) } else { Ok(()) }
    })?;
    let by_winner = Dedup::in_order(by_winner)?;
    let by_loser = job().emits::<Position, Vec<u8>>().beside(input).beside(reference);
    Dedup::in_order(by_loser.map(&by_winner, |_| {
        let mut ids = [reference.read()?, input.read()?];
        Ok(move |(winner, loser): (Doc, Position), out: &mut Emitter<Position, Vec<u8>>| {
            out.emit(&loser, &id_at(&mut ids[usize::from(winner.is_input)], winner.position)?)
        })
    })?)
}

/// Writes `id<TAB>id of the winner` for each of the `losers`, in input order. The file is left for
/// the caller to finish.
pub(super) fn list_removed(
    dedup: &Dedup<'_>,
    losers: &Losers,
    file: &mut OutputFile,
) -> Result<()> {
    let ids = ids(dedup, dedup.input)?;
    let winners = winners_ids(dedup, losers, &ids)?;
    let job = dedup.job.clone().emits::<Position, Vec<u8>>();
    let lines = map_beside(&job, &winners, &ids, |(loser, winner), ids, out| {
        let line =
            [&escape_id(&id_at(ids, loser)?)[..], b"\t", &escape_id(&winner), b"\n"].concat();
        out.emit(&loser, &line)
    })?;
    drop((ids, winners));
    lines.reduce_fn(|_, line, out| out.put(line.next()?.unwrap_or_default()), file)
}
