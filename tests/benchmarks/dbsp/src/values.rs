//! Rows, times and amounts.

use chrono::NaiveDate;
use serde::{Deserialize, Deserializer, de::Error};
use std::ops::Range;

/// Declares a struct that can be parsed from JSON, and that a circuit can sort and store.
macro_rules! row {
    ($declaration:item) => {
        #[derive(
            Clone,
            Debug,
            Default,
            Eq,
            Hash,
            Ord,
            PartialEq,
            PartialOrd,
            rkyv::Archive,
            rkyv::Deserialize,
            rkyv::Serialize,
            serde::Deserialize,
            feldera_macros::IsNone,
            size_of::SizeOf,
        )]
        #[archive_attr(derive(Eq, Ord, PartialEq, PartialOrd))]
        $declaration
    };
}
pub(crate) use row;

/// Parses `2025-01-01 00:00:00.000` or `2025-01-01T00:00:00.000000Z` as microseconds since 1970.
pub fn micros<'de, D: Deserializer<'de>>(json: D) -> Result<i64, D::Error> {
    let text = <&str>::deserialize(json)?;
    parse_micros(text.trim_end_matches('Z'))
        .ok_or_else(|| Error::custom(format!("{text:?} is not a time")))
}

/// Takes each field from its fixed place, which spares the circuits the cost of a general parser.
fn parse_micros(text: &str) -> Option<i64> {
    const FRACTION_AT: usize = 20;
    const MICROS_END: usize = FRACTION_AT + 6;
    let field = |place: Range<usize>| text.get(place)?.parse::<u32>().ok();
    let missing_digits = MICROS_END.checked_sub(text.len())?;
    let fraction = field(FRACTION_AT..text.len())? * 10u32.pow(missing_digits as u32);
    let date = NaiveDate::from_ymd_opt(field(0..4)? as i32, field(5..7)?, field(8..10)?)?;
    let time = date.and_hms_micro_opt(field(11..13)?, field(14..16)?, field(17..19)?, fraction)?;
    Some(time.and_utc().timestamp_micros())
}

/// Parses an amount that is not negative and has two decimals, such as `"12.50"`, as cents.
pub fn cents<'de, D: Deserializer<'de>>(json: D) -> Result<i64, D::Error> {
    let text = <&str>::deserialize(json)?;
    parse_cents(text).ok_or_else(|| Error::custom(format!("{text:?} is not an amount")))
}

fn parse_cents(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.')?;
    Some(100 * whole.parse::<i64>().ok()? + fraction.parse::<i64>().ok()?)
}
