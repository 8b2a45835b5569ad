//! Instants as terms that sort as the instants do.
//!
//! A key is the seconds since 1970 and then the nanoseconds beyond them, in the order-preserving
//! [encoding](crate::codec).

use crate::codec::{decode, encode};
use crate::value::Value;

const SECOND: i128 = 1_000_000_000;

/// The term of the instant so many nanoseconds after 1970. The open end of a range, which lies
/// beyond all instants, gets the first or the last second.
pub(crate) fn date_key(nanos: i128) -> Vec<u8> {
    let seconds = nanos.div_euclid(SECOND).clamp(i64::MIN.into(), i64::MAX.into());
    encode(&(seconds as i64, nanos.rem_euclid(SECOND) as u32))
}

/// The instant whose key this is, in ISO 8601 and UTC.
pub(super) fn date_text(key: &[u8]) -> Option<Vec<u8>> {
    let (seconds, fraction): (i64, u32) = decode(key).ok()?;
    let nanos = i128::from(seconds) * SECOND + i128::from(fraction);
    (i128::from(fraction) < SECOND).then(|| Value::utc_instant(nanos).text().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_instants_and_come_back() {
        let times = "0001-01-01T00:00:00Z 1969-12-31T23:59:59.999999999Z 1970-01-01T00:00:00Z \
            1970-01-01T00:00:00.500Z 2024-02-29T23:00:00Z 9999-12-31T23:59:59.000001Z";
        let key = |time: &str| date_key(Value::Text(time.as_bytes().into()).as_instant().unwrap());
        let keys = Vec::from_iter(times.split(' ').map(key));
        assert!(keys.iter().map(|key| date_text(key).unwrap()).eq(times.split(' ').map(Vec::from)));
        let all = [vec![date_key(i128::MIN)], keys, vec![date_key(i128::MAX)]].concat();
        assert!(all.is_sorted_by(|a, b| a < b));
    }
}
