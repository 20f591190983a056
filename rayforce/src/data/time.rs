//! Dates, times, instants and lengths of time.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytemuck::{Pod, Zeroable};
use rayforce_syntax::calendar::{self, NANOS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND};
use rayforce_syntax::temporal;

use crate::runtime::{RayError, Result, error};

macro_rules! temporal {
    ($(#[$doc:meta])* $name:ident($count:ty), $unit:literal, $from:ident, $to:ident, $parse:ident) => {
        $(#[$doc])*
        ///
        /// `{}` prints it as a Rayfall literal and `{:#}` in ISO style, which serde uses too.
        /// `parse` reads both.
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name($count);

        impl $name {
            #[doc = concat!("From ", $unit, ".")]
            pub const fn $from(count: $count) -> Self {
                Self(count)
            }

            #[doc = concat!("As ", $unit, ".")]
            pub const fn $to(self) -> $count {
                self.0
            }
        }

        impl FromStr for $name {
            type Err = RayError;

            fn from_str(text: &str) -> Result<Self> {
                let what = || stringify!($name).to_lowercase();
                let parsed = temporal::$parse(text.as_bytes()).map(Self);
                parsed.ok_or_else(|| error!(Domain, "{text:?} is not a {}", what()))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }
    };
}

temporal! {
    /// A calendar day.
    Date(i32), "days since 1970-01-01", from_unix_days, unix_days, parse_date
}
temporal! {
    /// A time of day, to the millisecond. It may be negative or pass 24 hours.
    Time(i32), "milliseconds since midnight", from_millis, millis, parse_time
}
temporal! {
    /// A UTC instant, to the nanosecond, from the year 1677 to 2262.
    Timestamp(i64), "nanoseconds since 1970-01-01", from_unix_nanos, unix_nanos, parse_timestamp
}
temporal! {
    /// A signed length of time, to the nanosecond, up to 292 years.
    Timespan(i64), "nanoseconds", from_nanos, nanos, parse_timespan
}

impl Date {
    /// The given day. Fails if there is no such day.
    pub fn new(year: i32, month: u32, day: u32) -> Result<Date> {
        let number = calendar::checked_day_number(year.into(), month.into(), day.into());
        number.map(Date).ok_or_else(|| error!(Domain, "there is no date {year}-{month}-{day}"))
    }

    /// Its year, month and day.
    pub fn ymd(self) -> (i32, u32, u32) {
        let (year, month, day) = calendar::year_month_day(self.0);
        (year as i32, month as u32, day as u32)
    }
}

impl Timestamp {
    /// Its day in UTC.
    pub fn date(self) -> Date {
        Date(self.0.div_euclid(NANOS_PER_DAY) as i32)
    }
}

impl TryFrom<SystemTime> for Timestamp {
    type Error = RayError;

    fn try_from(time: SystemTime) -> Result<Timestamp> {
        let nanos = match time.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        nanos.try_into().map(Timestamp).map_err(|_| error!(Overflow, "{time:?} is out of range"))
    }
}

impl TryFrom<Duration> for Timespan {
    type Error = RayError;

    fn try_from(length: Duration) -> Result<Timespan> {
        let nanos = length.as_nanos().try_into();
        nanos.map(Timespan).map_err(|_| error!(Overflow, "{length:?} is too long"))
    }
}

/// Writes `HH:MM:SS` and `digits` of fraction, which ISO style leaves out when it is zero.
fn write_clock(f: &mut fmt::Formatter<'_>, nanos: u64, digits: usize) -> fmt::Result {
    let (seconds, fraction) = (nanos / NANOS_PER_SECOND as u64, nanos % NANOS_PER_SECOND as u64);
    write!(f, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    if fraction == 0 && f.alternate() {
        return Ok(());
    }
    write!(f, ".{:0digits$}", fraction / 10_u64.pow(9 - digits as u32))
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((year, month, day), mark) = (self.ymd(), if f.alternate() { '-' } else { '.' });
        write!(f, "{year:04}{mark}{month:02}{mark}{day:02}")
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0 < 0 { "-" } else { "" })?;
        write_clock(f, u64::from(self.0.unsigned_abs()) * NANOS_PER_MILLI as u64, 3)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mark, zone) = if f.alternate() { ("T", "Z") } else { ("D", "") };
        fmt::Display::fmt(&self.date(), f)?;
        f.write_str(mark)?;
        write_clock(f, self.0.rem_euclid(NANOS_PER_DAY) as u64, 9)?;
        f.write_str(zone)
    }
}

impl fmt::Display for Timespan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (nanos, day) = (self.0.unsigned_abs(), NANOS_PER_DAY as u64);
        write!(f, "{}{}D", if self.0 < 0 { "-" } else { "" }, nanos / day)?;
        write_clock(f, nanos % day, 9)
    }
}
