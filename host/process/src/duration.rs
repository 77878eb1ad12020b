//! Lengths of time, as a user gives them.

use std::time::Duration;

use fundu::{CustomDurationParser, CustomTimeUnit, TimeUnit};
use irgym_protocol::{Error, Result};

/// As good as no limit, and still short enough to add to the clock.
pub const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

const UNITS: [CustomTimeUnit; 4] = [
    CustomTimeUnit::with_default(TimeUnit::MilliSecond, &["ms"]),
    CustomTimeUnit::with_default(TimeUnit::Second, &["s"]),
    CustomTimeUnit::with_default(TimeUnit::Minute, &["m", "min"]),
    CustomTimeUnit::with_default(TimeUnit::Hour, &["h"]),
];

/// Reads `90`, `500ms`, `90s`, `1.5m` or `2h`. Anything above [`LONGEST`], such as `inf`, counts as that.
pub fn parse(text: &str) -> Result<Duration> {
    let parser = CustomDurationParser::builder().time_units(&UNITS).allow_time_unit_delimiter().build();
    let time = parser.parse(text).ok().and_then(|time| Duration::try_from(time).ok()).filter(|time| !time.is_zero());
    time.map(|time| time.min(LONGEST))
        .ok_or_else(|| Error::usage("expected a number of seconds above 0, or a time such as 500ms, 90s, 5m or 2h"))
}
