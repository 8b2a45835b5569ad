//! Records of the matrix into its rows.

use std::io::BufRead;

use byteorder::{LittleEndian, ReadBytesExt};

use super::row::{Row, Sum, take_sum};
use super::vocabulary::Vocabulary;
use super::window::float;
use super::writer::RowWriter;
use super::{Matrix, Measure};
use crate::Result;
use crate::codec::varint;
use crate::jobs::terms::garbled;
use crate::mapreduce::{Key, Output, Reducer, Shuffle, Values};
use crate::memory::Array;

/// Reduces cells, and holds only the one that it is adding up. A row's total arrives ahead of the
/// row: the pattern called order inversion.
pub(super) struct CellReducer<'a>(pub RowWriter<'a>);

impl Reducer for CellReducer<'_> {
    const INDEPENDENT: bool = true;

    fn reduce(&mut self, key: Key<'_>, cells: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        let writer = &mut self.0;
        writer.start_row(0, &key.decode::<Vec<u8>>()?);
        let (mut neighbour, mut sum) = (Vec::new(), 0);
        while let Some((next, mut value)) = cells.next_pair()? {
            if next != neighbour {
                if neighbour.is_empty() {
                    writer.row_total = float(sum);
                } else {
                    writer.cell(0, || &neighbour, sum, out)?;
                }
                next.clone_into(&mut neighbour);
                sum = 0;
            }
            sum += take_sum(&mut value).ok_or_else(garbled)?;
        }
        writer.cell(0, || &neighbour, sum, out)?;
        writer.end_row(out)
    }
}

/// Reduces stripes by adding them into one row as wide as the vocabulary.
pub(super) struct StripeReducer<'a> {
    vocabulary: &'a Vocabulary,
    measure: Measure,
    writer: RowWriter<'a>,
    row: Option<Row>,
}

impl<'a> StripeReducer<'a> {
    pub fn new(matrix: &'a Matrix, vocabulary: &'a Vocabulary, totals: Option<&'a Totals>) -> Self {
        let (measure, writer) = (matrix.options.measure, RowWriter::new(matrix, totals));
        Self { vocabulary, measure, writer, row: None }
    }
}

impl Reducer for StripeReducer<'_> {
    const INDEPENDENT: bool = true;

    fn reduce(
        &mut self,
        key: Key<'_>,
        stripes: &mut Values<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let Self { vocabulary, measure, writer, row } = self;
        let (id, row) = (key.decode()?, add_stripes(stripes, row, vocabulary.len())?);
        writer.start_row(id, vocabulary.word(id));
        if *measure != Measure::Sum {
            writer.row_total = float(row.total());
        }
        row.drain(
            |id| vocabulary.prefetch(id),
            |id, sum| writer.cell(id, || vocabulary.word(id), sum, out),
        )?;
        writer.end_row(out)
    }
}

/// Adds stripes to a row, which is made on first use.
fn add_stripes<'a>(
    stripes: &mut Values<'_>,
    row: &'a mut Option<Row>,
    columns: usize,
) -> Result<&'a mut Row> {
    let row = match row {
        Some(row) => row,
        None => row.insert(Row::new(columns)?),
    };
    while let Some(stripe) = stripes.next()? {
        row.add(cells(stripe));
    }
    Ok(row)
}

#[inline(always)]
fn cells(mut stripe: &[u8]) -> impl Iterator<Item = (u32, Sum)> {
    let mut id = 0;
    std::iter::from_fn(move || {
        id += varint::take(&mut stripe)? as u32;
        Some((id, take_sum(&mut stripe)?))
    })
}

/// The totals of the matrix's columns, and of all of it.
pub(super) struct Totals {
    pub columns: Array<Sum>,
    pub all: f64,
}

impl Totals {
    /// Takes a pass of its own over the shuffle.
    pub fn of(stripes: &Shuffle, columns: usize) -> Result<Self> {
        let stored = stripes.reduce_stored(|| ColumnReducer { columns, row: None })?;
        let mut columns = Array::<Sum>::new(columns)?;
        let mut reader = stored.reader();
        while !reader.fill_buf()?.is_empty() {
            let id = reader.read_u32::<LittleEndian>()?;
            columns[id as usize] += reader.read_u128::<LittleEndian>()?;
        }
        Ok(Self { all: float(columns.iter().sum()), columns })
    }
}

/// Adds all the rows of its range together.
struct ColumnReducer {
    columns: usize,
    row: Option<Row>,
}

impl Reducer for ColumnReducer {
    const INDEPENDENT: bool = true;

    fn reduce(&mut self, _: Key<'_>, stripes: &mut Values<'_>, _: &mut Output<'_>) -> Result<()> {
        add_stripes(stripes, &mut self.row, self.columns).map(drop)
    }

    fn cleanup(&mut self, out: &mut Output<'_>) -> Result<()> {
        let Some(row) = &mut self.row else { return Ok(()) };
        row.drain(drop, |id, sum| {
            out.put(&id.to_le_bytes())?;
            out.put(&sum.to_le_bytes())
        })
    }
}
