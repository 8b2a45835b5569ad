//! Records of the matrix into its rows.

use super::matrix::Matrix;
use super::options::Measure;
use super::row::{Row, add_stripes, take_sum};
use super::totals::Totals;
use super::vocabulary::Vocabulary;
use super::window::float;
use super::writer::MatrixWriter;
use crate::Result;
use crate::jobs::terms::garbled;
use crate::mapreduce::{Key, Output, Reducer, Values};

/// Reduces cells, and holds only the one that it is adding up. A row's total arrives ahead of the
/// row: the pattern called order inversion.
pub(super) struct CellReducer<'a>(pub MatrixWriter<'a>);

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
    writer: MatrixWriter<'a>,
    row: Option<Row>,
}

impl<'a> StripeReducer<'a> {
    pub fn new(matrix: &'a Matrix, vocabulary: &'a Vocabulary, totals: Option<&'a Totals>) -> Self {
        let (measure, writer) = (matrix.options.measure, MatrixWriter::new(matrix, totals));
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
