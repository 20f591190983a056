//! Calendar and clock fields, calendar months and time zones.

use hashbrown::HashMap;
use jiff::tz::{Offset, TimeZone};
use rayforce_syntax::Builtin;
use rayforce_syntax::calendar::{self, NANOS_PER_DAY, NANOS_PER_SECOND, year_month_day};

use super::arithmetic::Overflow;
use super::exact::{narrow, unit, widen};
use super::loops::{Lane, each_live, map};
use super::{Kernel, Operand, cast};
use crate::data::word::Bounds;
use crate::data::{DataType, Value};
use crate::runtime::{Result, bail, error};

pub(super) fn kernel(builtin: Builtin, operands: &[Operand]) -> Kernel {
    let x = &operands[0];
    let dtype = x.dtype;
    let between = Bounds::new;
    match builtin {
        Builtin::Year => {
            let (Bounds { min, max }, year) = ((x.bounds)(), |day| year_month_day(day).0);
            of_day(dtype, year)
                .bounded(between(year(split(dtype, min).0), year(split(dtype, max).0)))
        }
        Builtin::Month => of_day(dtype, |day| year_month_day(day).1).bounded(between(1, 12)),
        Builtin::Day => of_day(dtype, |day| year_month_day(day).2).bounded(between(1, 31)),
        Builtin::Weekday => of_day(dtype, weekday).bounded(between(1, 7)),
        Builtin::DayOfYear => {
            of_day(dtype, |day| i64::from(day) - calendar::day_number(year_month_day(day).0, 1, 0))
                .bounded(between(1, 366))
        }
        Builtin::Hour => of_second(dtype, |second| second / 3600).bounded(between(0, 23)),
        Builtin::Minute => of_second(dtype, |second| second / 60 % 60).bounded(between(0, 59)),
        Builtin::Second => of_second(dtype, |second| second % 60).bounded(between(0, 59)),
        Builtin::Date | Builtin::Time if dtype != DataType::Timestamp => {
            cast::copy(dtype).bounded((x.bounds)())
        }
        Builtin::Date => cast::kernel(x, DataType::Date),
        Builtin::Time => cast::kernel(x, DataType::Time),
        Builtin::AddMonths => add_months(Overflow::of(builtin, operands, dtype)),
        Builtin::Trunc => {
            let dtype = operands[1].dtype;
            with_setting(builtin, 0, dtype, truncation, move |truncate, count| {
                Some(join(dtype, truncate(split(dtype, count).0), 0))
            })
        }
        Builtin::Local => with_setting(builtin, 1, dtype, zone, |zone, nanos| {
            Some(i128::from(nanos) + offset_nanos(zone.to_offset(whole_seconds(nanos)?)))
        }),
        _ => with_setting(builtin, 1, dtype, zone, |zone, nanos| {
            let shown = whole_seconds(nanos)?;
            let instant = zone.to_timestamp(Offset::UTC.to_datetime(shown)).ok()?;
            let ahead = shown.as_second() - instant.as_second();
            Some(i128::from(nanos) - i128::from(ahead * NANOS_PER_SECOND))
        }),
    }
}

/// An instant's day, and its nanoseconds since midnight.
#[inline(always)]
fn split(dtype: DataType, count: i64) -> (i32, i64) {
    match dtype {
        DataType::Date => (count as i32, 0),
        _ => (count.div_euclid(NANOS_PER_DAY) as i32, count.rem_euclid(NANOS_PER_DAY)),
    }
}

fn join(dtype: DataType, day: i64, nanos: i64) -> i128 {
    i128::from(day) * i128::from(NANOS_PER_DAY / unit(dtype)) + i128::from(nanos)
}

fn weekday(day: i32) -> i64 {
    // 1970-01-01 was a Thursday.
    (i64::from(day) + 3).rem_euclid(7) + 1
}

fn of_day(dtype: DataType, field: impl Fn(i32) -> i64 + Lane) -> Kernel {
    map(move |count: i64| field(split(dtype, count).0))
}

/// A field of the second of the day. A time past 24 hours, or before 0, wraps around.
fn of_second(dtype: DataType, field: impl Fn(i64) -> i64 + Lane) -> Kernel {
    let unit = if dtype == DataType::Date { 0 } else { unit(dtype) };
    map(move |count: i64| {
        field(count.wrapping_mul(unit).rem_euclid(NANOS_PER_DAY) / NANOS_PER_SECOND)
    })
}

fn add_months(overflow: Overflow) -> Kernel {
    let dtype = overflow.result;
    let moved = move |count: u64, months: u64| {
        let (day, nanos) = split(dtype, count as i64);
        let (year, month, day) = year_month_day(day);
        let months =
            year * 12 + month - 1 + i64::from(i32::try_from(widen(overflow.b, months)).ok()?);
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
        let day = calendar::day_number(year, month, day.min(calendar::days_in_month(year, month)));
        narrow(dtype, join(dtype, day, nanos))
    };
    each_live(move |count, months| {
        moved(count, months).ok_or_else(|| overflow.error(count, months))
    })
}

fn truncation(unit: &str) -> Result<fn(i32) -> i64> {
    fn months<const N: i64>(day: i32) -> i64 {
        let (year, month, _) = year_month_day(day);
        calendar::day_number(year, month - (month - 1) % N, 1)
    }
    Ok(match unit {
        "year" => months::<12>,
        "quarter" => months::<3>,
        "month" => months::<1>,
        "week" => |day| i64::from(day) - weekday(day) + 1,
        "day" => i64::from,
        _ => bail!(Domain, "`trunc` takes 'year, 'quarter, 'month, 'week or 'day, not {unit:?}"),
    })
}

fn zone(name: &str) -> Result<TimeZone> {
    let known = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    known.ok_or_else(|| error!(Domain, "there is no time zone {name:?}"))
}

fn whole_seconds(nanos: i64) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_second(nanos.div_euclid(NANOS_PER_SECOND)).ok()
}

fn offset_nanos(offset: Offset) -> i128 {
    i128::from(offset.seconds()) * i128::from(NANOS_PER_SECOND)
}

/// A kernel of an instant and a text, which is argument `text_at` and is read once for each value.
fn with_setting<S: 'static>(
    builtin: Builtin,
    text_at: usize,
    dtype: DataType,
    read: fn(&str) -> Result<S>,
    apply: impl Fn(&S, i64) -> Option<i128> + Send + Sync + 'static,
) -> Kernel {
    Kernel::fallible(move |call, out| {
        let (texts, counts) = (&call.args[text_at].texts, call.args[1 - text_at].words::<i64>());
        let (out, mut settings) = (out.words_mut(), HashMap::new());
        for lane in call.live.iter() {
            let setting = settings.entry(texts.get(lane)).or_insert_with(|| read(texts.str(lane)));
            let result = apply(setting.as_ref().map_err(Clone::clone)?, counts[lane]);
            out[lane] = result.and_then(|count| narrow(dtype, count)).ok_or_else(|| {
                let value = Value::from_word(dtype, counts[lane] as u64);
                error!(Overflow, "`{}` of {value} does not fit `{dtype}`", builtin.name())
            })?;
        }
        Ok(())
    })
}
