//! The proleptic Gregorian calendar, on days counted from 1970-01-01.

/// Nanoseconds in a millisecond.
pub const NANOS_PER_MILLI: i64 = 1_000_000;
/// Nanoseconds in a second.
pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
/// Nanoseconds in a day.
pub const NANOS_PER_DAY: i64 = 86_400 * NANOS_PER_SECOND;
/// The day 2000-01-01, from which Rayfall's integer casts and `xbar` count.
pub const RAYFALL_EPOCH_DAY: i64 = 10_957;

// Years are counted from March here, which puts the leap day last.
const DAYS_PER_ERA: i64 = 146_097;
const MARCH_OF_YEAR_0: i64 = -719_468;

/// The day number of a date whose month is 1 to 12.
#[inline]
pub fn day_number(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    MARCH_OF_YEAR_0 + year * 365 + leap_days + (153 * month + 2) / 5 + day - 1
}

/// The year, month and day of a day number.
#[inline]
pub fn year_month_day(days: i32) -> (i64, i64, i64) {
    let since = i64::from(days) - MARCH_OF_YEAR_0;
    let quarter_days = since.rem_euclid(DAYS_PER_ERA) as u32 * 4 + 3;
    let (century, rest) = (quarter_days / 146_097, (quarter_days % 146_097) | 3);
    let (year, day_of_year) = (century * 100 + rest / 1461, rest % 1461 / 4);
    let month = (5 * day_of_year + 2) / 153;
    let day = i64::from(day_of_year - (153 * month + 2) / 5 + 1);
    let (year, month) = (since.div_euclid(DAYS_PER_ERA) * 400 + i64::from(year), i64::from(month));
    if month < 10 { (year, month + 3, day) } else { (year + 1, month - 9, day) }
}

/// The number of days in a month, 1 to 12.
#[inline]
pub fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The day number of a date, if the date exists and its number fits.
#[inline]
pub fn checked_day_number(year: i64, month: i64, day: i64) -> Option<i32> {
    let exists = i32::try_from(year).is_ok()
        && (1..=12).contains(&month)
        && (1..=days_in_month(year, month)).contains(&day);
    exists.then(|| day_number(year, month, day))?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn consecutive_days_have_consecutive_numbers() {
        let mut number = day_number(-401, 1, 1);
        for year in -401..=2401 {
            for month in 1..=12 {
                for day in 1..=days_in_month(year, month) {
                    assert_eq!(day_number(year, month, day), number);
                    assert_eq!(year_month_day(number as i32), (year, month, day));
                    number += 1;
                }
            }
        }
        assert_eq!(day_number(1970, 1, 1), 0);
        assert_eq!(day_number(2000, 1, 1), RAYFALL_EPOCH_DAY);
    }
}
