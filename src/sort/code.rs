//! Offset-value codes, which let a merge compare keys without looking at them.
//!
//! Keys are cut into columns. A key's code, against a *base* key that is not greater, says in which
//! column they first differ and what the key has there:
//!
//! ```text
//! | 13 bits: columns from the end | 48 bits: the column's bytes | 3 bits: how many there are |
//! ```
//!
//! Of two keys with one base, the one with the smaller code is the smaller, and the other's code
//! is also right against it. Only equal codes call for a look at the keys, from that column on.
//! So a shared prefix is never compared again, however long it is. See Do and Graefe, "Robust and
//! Efficient Sorting with Offset-Value Coding" (2023).

/// The bytes in a column.
pub(super) const COLUMN: usize = 6;
const COLUMNS: usize = (1 << 13) - 2;

/// Keys that share more than this are taken to share just this.
pub(super) const MOST_SHARED: usize = COLUMNS * COLUMN;

/// The code of a key that equals its base.
pub(super) const EQUAL: u64 = 0;
/// The code that leaves the comparison to the keys themselves.
pub(super) const UNKNOWN: u64 = COLUMN as u64;
/// The code of a run that has ended.
pub(super) const ENDED: u64 = u64::MAX;

/// The code of the key `bytes[..len]`, which shares `shared` bytes with its base.
/// Eight more bytes, of any value, must follow the key.
#[inline(always)]
pub(super) fn of(bytes: &[u8], len: usize, shared: usize) -> u64 {
    if shared >= MOST_SHARED {
        return UNKNOWN;
    } else if shared == len {
        return EQUAL;
    }
    let column = shared / COLUMN;
    let count = (len - column * COLUMN).min(COLUMN);
    let value = leading(bytes, column * COLUMN, count) >> 16;
    ((COLUMNS + 1 - column) as u64) << 51 | value << 3 | count as u64
}

/// Whether all the keys with this code are equal, because they end inside its column or equal their base.
#[inline(always)]
pub(super) fn is_whole(code: u64) -> bool {
    code & 0b111 < COLUMN as u64
}

/// How many bytes a key of `len` bytes with this code is known to share with its base.
#[inline(always)]
pub(super) fn offset(code: u64, len: usize) -> usize {
    match code {
        EQUAL => len,
        UNKNOWN => MOST_SHARED,
        _ => (COLUMNS + 1 - (code >> 51) as usize) * COLUMN,
    }
}

/// The `count` bytes at `at`, at most seven, as the top of a big-endian number.
/// It loads eight and masks the rest, which takes no branch.
#[inline(always)]
pub(super) fn leading(bytes: &[u8], at: usize, count: usize) -> u64 {
    word(bytes, at) & !(u64::MAX >> (8 * count))
}

/// The length of the prefix that `a` and `b` share, up to [`MOST_SHARED`].
#[inline]
pub(super) fn shared(a: &[u8], b: &[u8]) -> usize {
    common_prefix(&a[..a.len().min(MOST_SHARED)], b)
}

/// The length of the prefix that `a` and `b` share.
#[inline]
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let mut len = 0;
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        let differing = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if differing != 0 {
            return len + differing.trailing_zeros() as usize / 8;
        }
        len += 8;
    }
    len + a[len..].iter().zip(&b[len..]).take_while(|(a, b)| a == b).count()
}

/// How many of their first `limit` bytes `a` and `b` share. Eight more bytes must follow in each,
/// which spares the loop a tail.
#[inline(always)]
pub(super) fn common_padded(a: &[u8], b: &[u8], limit: usize) -> usize {
    let mut len = 0;
    while len < limit {
        let differing = word(a, len) ^ word(b, len);
        if differing != 0 {
            return limit.min(len + differing.leading_zeros() as usize / 8);
        }
        len += 8;
    }
    limit
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    u64::from_be_bytes(bytes[at..at + 8].try_into().expect("eight bytes"))
}
