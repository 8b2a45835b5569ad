//! Finding the one type of a table's column from its cells.

use serde::{Deserialize, Serialize};

use super::field_type::{ColumnKind, FieldType, is_marker};
use super::text::shown;
use super::{number, time};

/// What a column's type is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    /// To tell values apart or to write them. Text is always safe for that, so `007` stays text.
    Equality,
    /// To put values in order. That is wrong if numbers or dates are taken as text.
    Order,
}

/// How many of a column's cells are of each kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Census {
    /// All the cells that are not markers, and then some kinds among them.
    values: u64,
    plain_numbers: u64,
    other_numbers: u64,
    booleans: u64,
    times: u64,
    /// Numbers and dates in a country's own style, such as `13,000` or `25.03.2024`.
    local: u64,
    /// The first cell that is no number.
    example: Option<String>,
}

impl Census {
    pub fn add(&mut self, cell: &[u8]) {
        let cell = cell.trim_ascii();
        let kind = if number::is_json(cell) || number::parse_infinity(cell).is_some() {
            &mut self.plain_numbers
        } else if number::is_a_number(cell) {
            &mut self.other_numbers
        } else if is_marker(cell) {
            return;
        } else {
            self.example.get_or_insert_with(|| shown(cell));
            if cell.eq_ignore_ascii_case(b"true") || cell.eq_ignore_ascii_case(b"false") {
                &mut self.booleans
            } else if time::parse_iso(cell).is_some() {
                &mut self.times
            } else if cell.len() <= 40 && (is_local_number(cell) || is_local_date(cell)) {
                &mut self.local
            } else {
                &mut 0
            }
        };
        *kind += 1;
        self.values += 1;
    }

    /// Adds the census of later cells.
    pub fn absorb(&mut self, later: Self) {
        self.values += later.values;
        self.plain_numbers += later.plain_numbers;
        self.other_numbers += later.other_numbers;
        self.booleans += later.booleans;
        self.times += later.times;
        self.local += later.local;
        self.example = self.example.take().or(later.example);
    }

    /// Whether any cell has had a value.
    pub fn has_values(&self) -> bool {
        self.values > 0
    }

    /// A cell that shows it, if most are numbers or dates in a country's own style.
    pub fn local_example(&self) -> Option<&str> {
        self.example.as_deref().filter(|_| 2 * self.local > self.values)
    }

    /// The column's type. If text would put it in a wrong order, the error is a cell that shows why.
    pub fn field_type(&self, purpose: Use) -> Result<FieldType, &str> {
        let (all, numbers) = (self.values, self.plain_numbers + self.other_numbers);
        Ok(FieldType(match purpose {
            Use::Equality if all == 0 => ColumnKind::Text,
            Use::Equality if self.plain_numbers == all => ColumnKind::PlainNumber,
            Use::Order if numbers == all => ColumnKind::AnyNumber,
            _ if self.booleans == all => ColumnKind::Bool,
            _ if self.times == all => ColumnKind::IsoTime,
            Use::Order if 2 * (numbers + self.local) > all => {
                return Err(self.example.as_deref().unwrap_or_default());
            }
            _ => ColumnKind::Text,
        }))
    }
}

/// Whether `cell` is a number with groups, a decimal comma, a currency's sign or a percent sign.
fn is_local_number(cell: &[u8]) -> bool {
    let is_unit = |c: char| c.is_whitespace() || "$€£¥₹%()-".contains(c);
    let digits = str::from_utf8(cell).unwrap_or_default().trim_matches(is_unit).as_bytes();
    b".,".iter().any(|&mark| number::parse_grouped(digits, mark).is_some())
}

/// Whether `cell` starts like `3/25/24`, `25.03.2024`, `2024/3/25`, `25-Mar-24` or `March 25, 2024`.
fn is_local_date(cell: &[u8]) -> bool {
    const MONTHS: &[u8] = b"janfebmaraprmayjunjulaugsepoctnovdec";
    let is_month = |part: &[u8]| {
        part.len() >= 3 && MONTHS.chunks(3).any(|month| month.eq_ignore_ascii_case(&part[..3]))
    };
    let digits = |part: &[u8]| if part.iter().all(u8::is_ascii_digit) { part.len() } else { 0 };
    let mut parts = cell.split(|byte| b"/.-, ".contains(byte)).filter(|part| !part.is_empty());
    let [Some(a), Some(b), Some(c)] = [(); 3].map(|()| parts.next()) else { return false };
    match [a, b, c].map(digits) {
        // `1.2.10` is a version.
        [1, _, 2] | [_, 1, 2] if cell.contains(&b'.') => false,
        [1..=2, 1..=2, 2 | 4] | [4, 1, 1..=2] | [4, 2, 1] => true,
        [1..=2, 0, 2 | 4] => is_month(b),
        [0, 1..=2, 4] => is_month(a),
        _ => false,
    }
}
