//! Finding the one type of a table's column from its cells.

use serde::{Deserialize, Serialize};

use super::field_type::{ColumnKind, FieldType, is_marker};
use super::model::Value;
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
    /// Times of day such as `09:30`, which are in order as text.
    clocks: u64,
    /// Numbers and dates in a country's own style, such as `13,000` or `25.03.2024`.
    local: u64,
    /// The first cell that is no number.
    example: Option<String>,
    first_local: Option<String>,
    spelling: Spelling,
}

/// What the way in which a column's plain numbers are written says of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Spelling {
    /// Whether any is like `1E5` or `2310009E13`, as codes are and no program prints a number.
    has_codes: bool,
    /// The fewest digits after a point, and the most among the fractions that end in a zero.
    shortest_fraction: Option<usize>,
    longest_padded: usize,
    /// The first whose point may lie between thousands, as in `1.250`, and whether any point cannot.
    first_grouped: Option<String>,
    has_decimal_point: bool,
}

impl Spelling {
    #[inline]
    fn add(&mut self, cell: &[u8]) {
        let (whole, rest) = number::split_while(cell, |&it| it.is_ascii_digit() || it == b'-');
        match rest {
            [b'E', b'0'..=b'9', ..] => self.has_codes |= cell[0] != b'-',
            [b'.', fraction @ ..] if fraction.iter().all(u8::is_ascii_digit) => {
                let len = fraction.len();
                self.shortest_fraction = Some(self.shortest_fraction.map_or(len, |it| it.min(len)));
                if fraction.ends_with(b"0") {
                    self.longest_padded = self.longest_padded.max(len);
                }
                let whole = whole.strip_prefix(b"-").unwrap_or(whole);
                if len == 3 && whole.len() <= 3 && whole != b"0" {
                    self.first_grouped.get_or_insert_with(|| shown(cell));
                } else {
                    self.has_decimal_point = true;
                }
            }
            _ => {}
        }
    }

    fn absorb(&mut self, later: Self) {
        self.has_codes |= later.has_codes;
        self.shortest_fraction =
            self.shortest_fraction.into_iter().chain(later.shortest_fraction).min();
        self.longest_padded = self.longest_padded.max(later.longest_padded);
        self.first_grouped = self.first_grouped.take().or(later.first_grouped);
        self.has_decimal_point |= later.has_decimal_point;
    }

    /// Whether the cells would lose by being numbers. The zero of `3.10` matters beside `3.9`, but
    /// not that of `9.50` beside `12` and `0.99`.
    fn matters(&self) -> bool {
        self.has_codes || self.shortest_fraction.is_some_and(|it| self.longest_padded > it)
    }
}

impl Census {
    pub fn add(&mut self, cell: &[u8]) {
        let cell = cell.trim_ascii();
        let kind = if number::is_json(cell) || number::parse_infinity(cell).is_some() {
            self.spelling.add(cell);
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
            } else if is_clock(cell) && cell[2] == b':' && cell[cell.len() - 1].is_ascii_digit() {
                &mut self.clocks
            } else if cell.len() <= 40
                && (is_local_number(cell) || is_local_date(cell) || is_clock(cell))
            {
                self.first_local.get_or_insert_with(|| shown(cell));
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
        self.clocks += later.clocks;
        self.local += later.local;
        self.first_local = self.first_local.take().or(later.first_local);
        self.spelling.absorb(later.spelling);
        self.example = self.example.take().or(later.example);
    }

    /// Whether any cell has had a value.
    pub fn has_values(&self) -> bool {
        self.values > 0
    }

    /// A cell in a country's own style, if there is one and most are such or are times.
    pub fn local_example(&self) -> Option<&str> {
        self.first_local
            .as_deref()
            .filter(|_| 2 * (self.local + self.times + self.clocks) > self.values)
    }

    /// A cell such as `1.250`, if all the column's points could lie between thousands.
    pub fn grouped_example(&self) -> Option<&str> {
        let is_possible = !self.spelling.has_decimal_point
            && self.plain_numbers + self.other_numbers == self.values;
        self.spelling.first_grouped.as_deref().filter(|_| is_possible)
    }

    /// What the column holds, if no cell like those seen could equal a filter's `operand`.
    pub fn excludes(&self, operand: &str) -> Option<String> {
        let typed = self.plain_numbers + self.other_numbers + self.times + self.local;
        let text = Value::Text(operand.as_bytes().into());
        match self.first_local.as_ref().filter(|_| 2 * typed > self.values) {
            Some(cell) if text.as_number().is_some() || text.as_instant().is_some() => {
                Some(format!("text such as {cell}"))
            }
            _ => self.field_type(Use::Equality).ok()?.excludes(operand).map(String::from),
        }
    }

    /// The column's type. If text would put it in a wrong order, the error is a cell that shows why.
    pub fn field_type(&self, purpose: Use) -> Result<FieldType, &str> {
        let (all, numbers) = (self.values, self.plain_numbers + self.other_numbers);
        Ok(FieldType(match purpose {
            Use::Equality if all == 0 => ColumnKind::Text,
            Use::Equality if self.plain_numbers == all && self.spelling.matters() => {
                ColumnKind::Code
            }
            Use::Equality if self.plain_numbers == all => ColumnKind::PlainNumber,
            Use::Order if numbers == all => ColumnKind::AnyNumber,
            _ if self.booleans == all => ColumnKind::Bool,
            _ if self.times == all => ColumnKind::IsoTime,
            Use::Order if let Some(cell) = self.local_example() => return Err(cell),
            Use::Order if 2 * (numbers + self.local) > all => {
                return Err(self.example.as_deref().unwrap_or_default());
            }
            _ => ColumnKind::Text,
        }))
    }
}

/// Whether `cell` is a number with groups, a decimal comma, a currency's sign or a percent sign.
fn is_local_number(cell: &[u8]) -> bool {
    let is_unit = |c: char| c.is_whitespace() || number::UNITS.contains(&c) || "()-".contains(c);
    let digits = str::from_utf8(cell).unwrap_or_default().trim_matches(is_unit).as_bytes();
    b".,".iter().any(|&mark| number::parse_grouped(digits, mark).is_some())
}

/// Whether `cell` is like `9:30`, `09:30:15.5` or `9:30 PM`.
fn is_clock(cell: &[u8]) -> bool {
    let (hour, rest) = number::split_while(cell, u8::is_ascii_digit);
    let (1..=2, [b':', b'0'..=b'5', b'0'..=b'9', rest @ ..]) = (hour.len(), rest) else {
        return false;
    };
    let half = number::split_while(rest, |it| it.is_ascii_digit() || b":. ".contains(it)).1;
    half.is_empty() || half.eq_ignore_ascii_case(b"am") || half.eq_ignore_ascii_case(b"pm")
}

/// Whether `cell` starts like `3/25/24`, `25.03.2024`, `2024/3/25`, `25-Mar-24` or `March 25, 2024`,
/// or is a month such as `Mar 2024` or `3/2024`.
fn is_local_date(cell: &[u8]) -> bool {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let is_month = |part: &[u8]| {
        let starts = |month: &str| {
            month.as_bytes().get(..part.len()).is_some_and(|it| it.eq_ignore_ascii_case(part))
        };
        part.len() >= 3 && MONTHS.split(' ').any(starts)
    };
    let digits = |part: &[u8]| if part.iter().all(u8::is_ascii_digit) { part.len() } else { 0 };
    let mut parts = cell.split(|byte| b"/.-, ".contains(byte)).filter(|part| !part.is_empty());
    let [Some(a), Some(b), c] = [(); 3].map(|()| parts.next()) else { return false };
    let Some(c) = c else {
        return match [a, b].map(digits) {
            [0, 2 | 4] => is_month(a),
            [4, 0] => is_month(b),
            [1..=2, 4] => cell.contains(&b'/'),
            _ => false,
        };
    };
    match [a, b, c].map(digits) {
        // `1.2.10` is a version.
        [1, _, 2] | [_, 1, 2] if cell.contains(&b'.') => false,
        [1..=2, 1..=2, 2 | 4] | [4, 1, 1..=2] | [4, 2, 1] => true,
        // A date of ISO 8601 may have another kind of time after it, as in `2024-03-04 9:30`.
        [4, 2, 2] => b <= &b"12"[..] && parts.next().is_some_and(|time| time.contains(&b':')),
        [1..=2, 0, 2 | 4] => is_month(b),
        [0, 1..=2, 4] => is_month(a),
        _ => false,
    }
}
