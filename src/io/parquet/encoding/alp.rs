//! `ALP`: floats as scaled integers, in vectors, with the floats that do not scale beside them.

use super::hybrid::bits;

/// The most floats in a vector, which is decoded as a whole.
pub(super) const LONGEST_VECTOR: usize = 1 << 15;

pub(in crate::io::parquet) struct Alp {
    /// The bytes of a float: 4 or 8.
    width: usize,
    vector_len: usize,
    /// The floats in the vectors to come, and where the next vector starts.
    left: usize,
    next: usize,
    /// The bits of the current vector's floats that have not been taken, in reverse.
    vector: Vec<u64>,
}

impl Alp {
    /// Reads the header at `page[start]`.
    pub fn new(page: &[u8], start: usize, width: usize) -> Option<Self> {
        let &[0, 0, log_len @ ..=15, a, b, c, d] = page.get(start..start + 7)? else { return None };
        let (vector_len, left) = (1 << log_len, u32::from_le_bytes([a, b, c, d]) as usize);
        // The vectors follow a table of their offsets, and each other.
        let next = start + 7 + 4 * left.div_ceil(vector_len);
        Some(Self { width, vector_len, left, next, vector: Vec::new() })
    }

    /// The bits of the next float.
    pub fn next(&mut self, page: &[u8]) -> Option<u64> {
        if self.vector.is_empty() {
            self.decode_vector(page)?;
        }
        self.vector.pop()
    }

    fn decode_vector(&mut self, page: &[u8]) -> Option<()> {
        let (len, width) = (self.left.min(self.vector_len), self.width);
        let mut rest = page.get(self.next..)?;
        let mut number = |bytes: usize| bits(rest.split_off(..bytes)?, 0, 8 * bytes as u8);
        let (exponent, factor, exceptions) = (number(1)?, number(1)?, number(2)? as usize);
        let (least, bit_width) = (number(width)?, number(1).filter(|&bits| bits <= 64)? as u8);
        let packed = rest.split_off(..(len * usize::from(bit_width)).div_ceil(8))?;
        let (places, floats) =
            (rest.split_off(..2 * exceptions)?, rest.split_off(..width * exceptions)?);
        // The format asks for two multiplications, by the nearest floats to these powers of ten.
        let (up, down) = (format!("1e{factor}"), format!("1e-{exponent}"));
        let single: (f32, f32) = (up.parse().ok()?, down.parse().ok()?);
        let double: (f64, f64) = (up.parse().ok()?, down.parse().ok()?);
        self.vector.reserve_exact(len);
        for at in 0..len {
            let integer = least.wrapping_add(bits(packed, at * usize::from(bit_width), bit_width)?);
            self.vector.push(match width {
                4 => (integer as i32 as f32 * single.0 * single.1).to_bits().into(),
                _ => (integer as i64 as f64 * double.0 * double.1).to_bits(),
            });
        }
        for (place, float) in places.chunks(2).zip(floats.chunks(width)) {
            *self.vector.get_mut(bits(place, 0, 16)? as usize)? = bits(float, 0, 8 * width as u8)?;
        }
        self.vector.reverse();
        (self.left, self.next) = (self.left - len, page.len() - rest.len());
        Some(())
    }
}
