//! The dates, times and lengths of `chrono`.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike, Utc};
use rayforce_syntax::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND};

use super::held_as;
use crate::data::{Date, Domain, Timespan, Timestamp};
use crate::runtime::{RayError, Result, bail, error};

const DAYS: Domain =
    Domain::Between(NaiveDate::MIN.to_epoch_days() as i64, NaiveDate::MAX.to_epoch_days() as i64);

held_as!(NaiveDate, Date, Closed, DAYS);
held_as!(NaiveTime, Timespan, Closed, Domain::Between(0, NANOS_PER_DAY - 1));
held_as!(NaiveDateTime, Timestamp, Open);
held_as!(DateTime<Utc>, Timestamp, Open);
held_as!(TimeDelta, Timespan, Open);

impl From<NaiveDate> for Date {
    fn from(date: NaiveDate) -> Date {
        Date::from_unix_days(date.to_epoch_days())
    }
}

impl TryFrom<Date> for NaiveDate {
    type Error = RayError;

    fn try_from(date: Date) -> Result<NaiveDate> {
        NaiveDate::from_epoch_days(date.unix_days())
            .ok_or_else(|| error!(Overflow, "{date} does not fit `NaiveDate`"))
    }
}

/// The time since midnight. Fails on a leap second.
impl TryFrom<NaiveTime> for Timespan {
    type Error = RayError;

    fn try_from(time: NaiveTime) -> Result<Timespan> {
        let (seconds, nanos) = (time.num_seconds_from_midnight(), i64::from(time.nanosecond()));
        if nanos >= NANOS_PER_SECOND {
            bail!(Domain, "{time} is a leap second, which no column holds");
        }
        Ok(Timespan::from_nanos(i64::from(seconds) * NANOS_PER_SECOND + nanos))
    }
}

impl TryFrom<Timespan> for NaiveTime {
    type Error = RayError;

    fn try_from(length: Timespan) -> Result<NaiveTime> {
        if !(0..NANOS_PER_DAY).contains(&length.nanos()) {
            bail!(Overflow, "{length} is not a time of day");
        }
        Ok(NaiveTime::MIN + TimeDelta::from(length))
    }
}

/// Read as UTC. Fails on a leap second, and outside the years 1677 to 2262.
impl TryFrom<NaiveDateTime> for Timestamp {
    type Error = RayError;

    fn try_from(instant: NaiveDateTime) -> Result<Timestamp> {
        let midnight = i128::from(instant.date().to_epoch_days()) * i128::from(NANOS_PER_DAY);
        let nanos = midnight + i128::from(Timespan::try_from(instant.time())?.nanos());
        nanos.try_into().map(Timestamp::from_unix_nanos).map_err(|_| {
            error!(Overflow, "{instant} does not fit `timestamp`, which runs from 1677 to 2262")
        })
    }
}

impl From<Timestamp> for NaiveDateTime {
    fn from(instant: Timestamp) -> NaiveDateTime {
        DateTime::<Utc>::from(instant).naive_utc()
    }
}

/// Fails on a leap second, and outside the years 1677 to 2262.
impl TryFrom<DateTime<Utc>> for Timestamp {
    type Error = RayError;

    fn try_from(instant: DateTime<Utc>) -> Result<Timestamp> {
        instant.naive_utc().try_into()
    }
}

impl From<Timestamp> for DateTime<Utc> {
    fn from(instant: Timestamp) -> DateTime<Utc> {
        DateTime::from_timestamp_nanos(instant.unix_nanos())
    }
}

/// Fails past 292 years.
impl TryFrom<TimeDelta> for Timespan {
    type Error = RayError;

    fn try_from(length: TimeDelta) -> Result<Timespan> {
        length.num_nanoseconds().map(Timespan::from_nanos).ok_or_else(|| {
            error!(Overflow, "{length} does not fit `timespan`, which holds 292 years")
        })
    }
}

impl From<Timespan> for TimeDelta {
    fn from(length: Timespan) -> TimeDelta {
        TimeDelta::nanoseconds(length.nanos())
    }
}
