//! Measures the cells of a row, and lays them out.

use super::decimal::{push_float, push_number};
use super::matrix::Matrix;
use super::options::{Layout, Measure};
use super::row::Sum;
use super::totals::Totals;
use super::window::float;
use crate::Result;
use crate::mapreduce::Output;

/// Rounding can lift a PMI of exactly 0 this far.
const ZERO: f64 = 1e-12;

pub(super) struct MatrixWriter<'a> {
    layout: Layout,
    measure: Measure,
    unit: u64,
    totals: Option<&'a Totals>,
    /// Needed before the first cell, unless the measure is the sum.
    pub row_total: f64,
    id: u32,
    /// What starts each line of the row.
    prefix: Vec<u8>,
    empty: bool,
    text: Vec<u8>,
}

impl<'a> MatrixWriter<'a> {
    pub const MEMORY: usize = 16 << 10;

    pub fn new(matrix: &Matrix<'_>, totals: Option<&'a Totals>) -> Self {
        Self {
            layout: matrix.options.layout,
            measure: matrix.options.measure,
            unit: matrix.window.unit,
            totals,
            row_total: 0.0,
            id: 0,
            prefix: Vec::new(),
            empty: true,
            text: Vec::new(),
        }
    }

    pub fn start_row(&mut self, id: u32, word: &[u8]) {
        (self.id, self.empty) = (id, true);
        self.prefix.clear();
        if self.layout == Layout::MatrixMarket {
            push_number(&mut self.prefix, u64::from(id) + 1);
            self.prefix.push(b' ');
        } else {
            self.prefix.extend_from_slice(word);
            self.prefix.push(b'\t');
        }
    }

    /// Writes the cell of the neighbour with this `id` or `word`, whichever the layout uses.
    #[inline]
    pub fn cell<'w>(
        &mut self,
        id: u32,
        word: impl FnOnce() -> &'w [u8],
        sum: Sum,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let value = match self.totals {
            Some(Totals { columns, all }) => {
                let pmi = (float(sum) * all / (self.row_total * float(columns[id as usize]))).ln();
                if pmi <= ZERO {
                    return Ok(());
                }
                pmi
            }
            None if self.measure == Measure::Relative => float(sum) / self.row_total,
            None => float(sum) / self.unit as f64,
        };
        if self.layout == Layout::Glove {
            let ids = [self.id + 1, id + 1];
            return out.put(bytemuck::bytes_of(&[bytemuck::cast(ids), value]));
        }

        let text = &mut self.text;
        text.clear();
        let stripe = self.layout == Layout::Stripes;
        text.extend_from_slice(if stripe && !self.empty { b" " } else { &self.prefix });
        if self.layout == Layout::MatrixMarket {
            push_number(text, u64::from(id) + 1);
            text.push(b' ');
        } else {
            text.extend_from_slice(word());
            text.push(if stripe { b':' } else { b'\t' });
        }
        if self.unit == 1 && self.measure == Measure::Sum {
            push_number(text, sum as u64);
        } else if value == value as u64 as f64 {
            push_number(text, value as u64);
        } else {
            push_float(text, value);
        }
        if !stripe {
            text.push(b'\n');
        }
        self.empty = false;
        out.put(text)
    }

    pub fn end_row(&mut self, out: &mut Output<'_>) -> Result<()> {
        if self.layout == Layout::Stripes && !self.empty { out.put(b"\n") } else { Ok(()) }
    }
}
