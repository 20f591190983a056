//! The calendar and three time zones, on nanoseconds since the Unix epoch.

use super::atom::DAY;

const HOUR: i128 = DAY / 24;
pub const UNITS: &[&str] = &["year", "quarter", "month", "week", "day"];
pub const ZONES: &[&str] = &["UTC", "Asia/Kolkata", "Europe/Oslo"];
/// Late in 1997. The zones have had the same rules since.
pub const ZONE_RULES_SINCE: i128 = 10_200 * DAY;

#[derive(Clone, Copy)]
pub struct Civil {
    pub year: i128,
    pub month: i128,
    pub day: i128,
}

fn days_before(year: i128) -> i128 {
    let leap_years = |last: i128| last.div_euclid(4) - last.div_euclid(100) + last.div_euclid(400);
    (year - 1970) * 365 + leap_years(year - 1) - leap_years(1969)
}

fn month_length(year: i128, month: i128) -> i128 {
    let february = days_before(year + 1) - days_before(year) - 337;
    [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month as usize - 1]
}

impl Civil {
    pub fn at(nanos: i128) -> Civil {
        let days = nanos.div_euclid(DAY);
        let mut year = 1972 + days * 400 / 146_097;
        while days_before(year) > days {
            year -= 1;
        }
        let (mut month, mut day) = (1, days - days_before(year) + 1);
        while day > month_length(year, month) {
            (month, day) = (month + 1, day - month_length(year, month));
        }
        Civil { year, month, day }
    }

    pub fn midnight(self) -> i128 {
        let months: i128 = (1..self.month).map(|month| month_length(self.year, month)).sum();
        (days_before(self.year) + months + self.day - 1) * DAY
    }
}

pub fn weekday(nanos: i128) -> i128 {
    (nanos.div_euclid(DAY) + 3).rem_euclid(7) + 1
}

pub fn day_of_year(nanos: i128) -> i128 {
    (nanos - truncate(nanos, "year")) / DAY + 1
}

/// The seconds since midnight.
pub fn clock(nanos: i128) -> i128 {
    nanos.rem_euclid(DAY) / 1_000_000_000
}

pub fn truncate(nanos: i128, unit: &str) -> i128 {
    let civil = Civil::at(nanos);
    match unit {
        "year" => Civil { month: 1, day: 1, ..civil }.midnight(),
        "quarter" => Civil { month: (civil.month - 1) / 3 * 3 + 1, day: 1, ..civil }.midnight(),
        "month" => Civil { day: 1, ..civil }.midnight(),
        "week" => civil.midnight() - (weekday(nanos) - 1) * DAY,
        _ => civil.midnight(),
    }
}

pub fn add_months(nanos: i128, months: i128) -> i128 {
    let civil = Civil::at(nanos);
    let months = civil.year * 12 + civil.month - 1 + months;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
    let day = civil.day.min(month_length(year, month));
    Civil { year, month, day }.midnight() + nanos.rem_euclid(DAY)
}

/// When Europe's clocks change in March or October: on the last Sunday, at 01:00 UTC.
pub fn clock_change(year: i128, month: i128) -> i128 {
    let last_day = Civil { year, month, day: 31 }.midnight();
    last_day - weekday(last_day) % 7 * DAY + HOUR
}

pub fn local(instant: i128, zone: &str) -> i128 {
    let year = Civil::at(instant).year;
    let is_summer = (clock_change(year, 3)..clock_change(year, 10)).contains(&instant);
    match zone {
        "UTC" => instant,
        "Asia/Kolkata" => instant + HOUR * 11 / 2,
        _ => instant + HOUR * (1 + i128::from(is_summer)),
    }
}

pub fn utc(shown: i128, zone: &str) -> i128 {
    let by_offset_at = |instant: i128| shown - (local(instant, zone) - instant);
    let (earlier, later) = (by_offset_at(shown - DAY), by_offset_at(shown + DAY));
    [earlier, later].into_iter().find(|&instant| local(instant, zone) == shown).unwrap_or(earlier)
}
