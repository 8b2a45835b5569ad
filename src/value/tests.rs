use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn text(text: &str) -> Value<'_> {
    Value::Text(text.as_bytes().into())
}

fn json(value: &Value<'_>) -> String {
    let mut json = Vec::new();
    value.write_json(&mut json).unwrap();
    String::from_utf8(json).unwrap()
}

fn instant(nanos: i128) -> Value<'static> {
    Value::Instant { nanos, digits: 0, is_utc: true }
}

#[test]
fn the_kinds_and_their_values_are_in_order() {
    let of = |json: &'static str| Value::of_json(json.as_bytes());
    let duration = |months, days, nanos| Value::Duration { months, days, nanos };
    let ascending = [
        of("false"),
        of("true"),
        of("-Infinity"),
        of("-1e400"),
        Value::Integer(i128::MIN),
        Value::Float32(-0.5),
        of("-0"),
        of("1.234567890123456788"),
        of("1.234567890123456789"),
        Value::Integer(10),
        Value::Float(f64::INFINITY),
        Value::Date(-1_000_000),
        instant(-1),
        Value::Date(0),
        instant(255),
        instant(256),
        instant(1 << 62),
        instant(1 << 90),
        Value::TimeOfDay { nanos: 5, digits: 9 },
        duration(0, 0, -5),
        duration(1, 0, 0),
        duration(0, 31, 0),
        of(r#""p\ud83d""#),
        of(r#""p\ud83e""#),
        Value::Bytes(b"p\xee".into()),
        of("[7,8]"),
        of("[7,null,8]"),
        of("[[1],[2,3]]"),
        of("[[1,2],[3]]"),
        of(r#"{"a":1}"#),
        of("NaN"),
        Value::Null,
    ];
    for pair in ascending.windows(2) {
        assert!(pair[0] < pair[1], "{pair:?}");
    }
    assert_eq!(of(r#"{"\u0061": [1.0, 2e0]}"#), of(r#"{"a":[1,2]}"#));
}

#[test]
fn iso_times_are_instants() {
    let hour = 3_600_000_000_000;
    for (time, hours) in [
        ("1970-01-02", Some(24)),
        ("1970-01-01T23:00:00-08:00", Some(31)),
        ("1970-01-01 02:00+02", Some(0)),
        ("1969-12-31T23:00:00.000Z", Some(-1)),
        ("19700102", None),
        ("1970-02-30", None),
        ("1970-01-02 or later", None),
    ] {
        assert_eq!(text(time).as_instant(), hours.map(|hours| hours * hour), "{time}");
    }
    assert_eq!(time_range("1970-01-02"), Some(24 * hour..48 * hour));
}

#[test]
fn a_type_reads_what_it_names_and_nothing_else() {
    for (name, cell, expected) in [
        ("number", " 13,000.50", Some("13000.50")),
        ("number", "1,30,000", Some("130000")),
        ("number", "+.5e1", Some("0.5e1")),
        ("number", "-inf", Some("-Infinity")),
        ("number", "n/a", Some("null")),
        ("number", "9,5", None),
        ("number", "0,125", None),
        ("decimal-comma", "-1.234,5", Some("-1234.5")),
        ("decimal-comma", "9.5", None),
        ("text", "NA", Some(r#""NA""#)),
        ("%d/%m/%Y", "1/2/2024", Some(r#""2024-02-01""#)),
        ("%d/%m/%Y", "12/30/2023", None),
        ("%d.%m.%Y %H:%M%z", "25.03.2024 01:30+0200", Some(r#""2024-03-24T23:30:00Z""#)),
        ("%s", "86400", Some(r#""1970-01-02T00:00:00Z""#)),
    ] {
        let read = name.parse::<FieldType>().unwrap().read(text(cell));
        assert_eq!(read.ok().as_ref().map(json).as_deref(), expected, "{cell} as {name}");
    }
}

#[test]
fn a_column_has_one_type() {
    for (cells, equality, order) in [
        ("3|NA|-inf|1.50", "number", Ok("number")),
        ("9.50|12|0.99|0.125", "number", Ok("number")),
        ("1.0|0.25|1e5|1.5E3|1E+05", "number", Ok("number")),
        ("3.10|3.9", "text", Ok("number")),
        ("1E5|12", "text", Ok("number")),
        ("Marathon 2024|Decade 2020", "text", Ok("text")),
        ("007|12", "text", Ok("number")),
        ("True|FALSE|", "boolean", Ok("boolean")),
        ("2024-03-01|-", "time", Ok("time")),
        ("US|NA|1984|Dune", "text", Ok("text")),
        ("1.2.10|1.10.2", "text", Ok("text")),
        ("250|13,000", "text", Err(r#""13,000""#)),
        ("$5|12 %", "text", Err(r#""$5""#)),
        ("1|2|unknown", "text", Err(r#""unknown""#)),
        ("25.03.2024|Mar 5, 2024", "text", Err(r#""25.03.2024""#)),
    ] {
        let mut census = Census::default();
        cells.split('|').for_each(|cell| census.add(cell.as_bytes()));
        let name = |purpose| census.field_type(purpose).map(|it| it.to_string());
        assert_eq!(name(Use::Equality).unwrap(), equality, "{cells}");
        assert_eq!(name(Use::Order), order.map(String::from), "{cells}");
    }
}

#[test]
fn different_bytes_have_different_json() {
    let spelled = [&b"\xab"[..], b"\\xAB"].map(|bytes| json(&Value::Bytes(bytes.into())));
    assert_eq!(spelled, [r#""\\xAB""#, r#""\\x5CxAB""#]);
    assert_eq!(
        json(&Value::Duration { months: 0, days: 0, nanos: -1_500_000_000 }),
        r#""-PT1.500S""#
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn a_number_equals_its_json_and_keeps_its_order(integers: [i128; 2], shift in 0..127u8, floats: [f64; 2]) {
        let (integers, key) = (integers.map(|it| it >> shift), |value: &Value<'_>| {
            let mut key = Vec::new();
            value.write_key(&mut key);
            key
        });
        for ([a, b], order) in [
            (integers.map(Value::Integer), integers[0].cmp(&integers[1])),
            (floats.map(Value::Float), floats[0].partial_cmp(&floats[1]).unwrap()),
        ] {
            prop_assert_eq!(key(&a).cmp(&key(&b)), order);
            prop_assert_eq!(key(&a), key(&Value::Decimal(json(&a).into_bytes().into())));
        }
    }

    #[test]
    fn an_instant_is_read_back_from_its_text(nanos in -(1i128 << 65)..1 << 67) {
        let value = Value::Instant { nanos, digits: 9, is_utc: true };
        prop_assert_eq!(Value::Text(value.text()).as_instant(), Some(nanos));
    }
}
