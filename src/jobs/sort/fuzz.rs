//! The fuzz target for key options.

use super::fields::Fields;
use super::key::{Key, Modifiers};
use super::order::{KeyEncoder, Order};

/// The first byte chooses the fields and ties. The first line has keys between semicolons, and
/// each later line is a record, which must come back from a key of the promised size.
pub fn keys(bytes: &[u8]) {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let specs = String::from_utf8_lossy(lines.next().unwrap_or_default());
    let fields = [Fields::Blanks, Fields::Separated(b','), Fields::Quoted(b',')];
    let fields = fields[usize::from(choice) % fields.len()];
    let columns = ["a", "b", " B ", "x:n", "7"].into_iter().map(Vec::from);
    let parse = |spec| match fields {
        Fields::Quoted(_) => Key::parse_with_columns(spec, &columns),
        _ => Key::parse(spec),
    };
    let keys = specs.split(';').take(4).filter_map(|spec| parse(spec).ok()).collect();
    let global = specs.rsplit(';').next().and_then(Modifiers::parse).unwrap_or_default();
    let Ok(order) = Order::new(keys, global, fields, choice >= 128) else { return };

    let (mut encoder, mut other) = (KeyEncoder::new(&order), KeyEncoder::new(&order));
    let mut last: Option<(&[u8], Vec<u8>)> = None;
    for record in lines {
        let (key, value) = encoder.encode(record);
        let (key, mut decoded) = (key.to_vec(), Vec::new());
        order.decode(&key, value, &mut decoded).unwrap();
        assert_eq!(decoded, record);
        assert!(key.len() <= order.memory(record));

        // The engine sorts by the key's bytes, whereas --check and --merge compare.
        encoder.encode_keys(record);
        if let Some((last_record, last_key)) = &last {
            other.encode_keys(last_record);
            assert_eq!(encoder.compare(record, &other, last_record), key.cmp(last_key));
        }
        last = Some((record, key));
    }
}
