//! A record as a row of a Parquet output.

use crate::io::parquet::{RowOrigin, RowWriter};
use crate::io::record::Record;
use crate::io::whole::Whole;
use crate::memory::Share;
use crate::size::Size;
use crate::{Error, ErrorKind, Result};

/// Makes the row in `spare`, where it may take `largest` bytes.
pub(super) fn encode<'a>(
    record: &Record<'_>,
    spare: &'a mut Vec<u8>,
    largest: usize,
) -> Result<&'a [u8]> {
    let ((raw, parser), mut row) = (Whole::parsed(record.whole)?, RowWriter::new(spare, largest));
    let template = record.whole.and_then(|whole| whole.rules.parquet.get());
    let template =
        template.ok_or_else(|| Error::invalid("the record is not of the output's corpus"))?;
    let written = match parser.parquet_rows().filter(|_| template.rows != RowOrigin::Shredded) {
        Some(source) => {
            let edit = record.edit().map(|(field, value)| (field.name(), value));
            template.recast((source, raw), edit, &mut row)
        }
        None => template.shred(|visit| record.for_each_field(visit), &mut row),
    };
    written
        .map_err(|why| if why.kind() == ErrorKind::Invalid { record.error(why) } else { why })?;
    row.finish().map_err(|len| {
        let place = record.error(format_args!("a record of {} as Parquet", Size(len as u64)));
        Error::memory(place, Share::RECORD.cap_for(len))
    })
}
