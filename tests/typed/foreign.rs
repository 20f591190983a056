//! The types of `chrono`, `rust_decimal` and `uuid` as fields and parameters.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use rayforce::ErrorKind;
use rayforce::prelude::*;
use rust_decimal::Decimal as Money;
use uuid::Uuid;

#[derive(Table, Clone, Debug, PartialEq)]
struct Order {
    id: Uuid,
    day: NaiveDate,
    opens: NaiveTime,
    local: NaiveDateTime,
    at: DateTime<Utc>,
    wait: Option<TimeDelta>,
    visits: Vec<NaiveDateTime>,
    #[table(scale = 2)]
    price: Money,
    #[table(scale = 4)]
    rate: Option<Money>,
    #[table(scale = 2)]
    parts: Vec<Option<Money>>,
}

fn money(text: &str) -> Money {
    Money::from_str_exact(text).unwrap()
}

fn new_year(year: i32) -> NaiveDateTime {
    NaiveDate::from_ymd_opt(year, 1, 1).unwrap().and_time(NaiveTime::MIN)
}

fn leap_second() -> NaiveTime {
    NaiveTime::from_hms_milli_opt(23, 59, 59, 1_500).unwrap()
}

fn order() -> Order {
    Order {
        id: Uuid::from_u128(7),
        day: new_year(2024).date(),
        opens: NaiveTime::from_hms_nano_opt(9, 30, 0, 1).unwrap(),
        local: new_year(1969) + TimeDelta::nanoseconds(1),
        at: new_year(2024).and_utc(),
        wait: Some(TimeDelta::nanoseconds(-5)),
        visits: vec![new_year(2000)],
        price: money("19.990"),
        rate: None,
        parts: vec![Some(money("1.5")), None],
    }
}

#[test]
fn values_come_out_as_they_went_in() {
    let extreme = |day, nanos| Order {
        day,
        opens: NaiveTime::from_hms_nano_opt(23, 59, 59, 999_999_999).unwrap(),
        at: DateTime::from_timestamp_nanos(nanos),
        wait: Some(TimeDelta::nanoseconds(nanos)),
        price: Money::new(nanos, 2),
        rate: Some(money("-0.0001")),
        ..order()
    };
    let rows = [order(), extreme(NaiveDate::MIN, i64::MIN), extreme(NaiveDate::MAX, i64::MAX)];
    assert!(Table::<Order>::from_rows(&rows).unwrap().rows().eq(rows));
}

#[test]
fn a_value_that_does_not_fit_is_an_error() {
    use ErrorKind::{Domain, Overflow};
    let leap = new_year(2016).date().and_time(leap_second());
    for (row, column, kind) in [
        (Order { at: new_year(3000).and_utc(), ..order() }, "at", Overflow),
        (Order { local: leap, ..order() }, "local", Domain),
        (Order { opens: leap_second(), ..order() }, "opens", Domain),
        (Order { wait: Some(TimeDelta::MAX), ..order() }, "wait", Overflow),
        (Order { visits: vec![new_year(2000), new_year(1000)], ..order() }, "visits", Overflow),
        (Order { price: money("0.001"), ..order() }, "price", Overflow),
        (Order { rate: Some(Money::MAX), ..order() }, "rate", Overflow),
        (Order { parts: vec![Some(Money::new(1, 28))], ..order() }, "parts", Overflow),
    ] {
        let error = Table::<Order>::from_rows([order(), row.clone()]).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.message().starts_with(&format!("row 1 of the column `{column}`")), "{error}");

        let mut table = Table::<Order>::from_rows([order()]).unwrap();
        assert!(table.push(&row).is_err() && table.upsert(|c| c.id, [row]).is_err());
        assert!(table.rows().eq([order()]));
    }
}

#[test]
fn values_are_parameters() {
    let (t, o) = (Table::<Order>::from_rows([order()]).unwrap(), order());
    let (low, high, prices) = (money("19.989"), &money("20"), vec![money("1"), o.price]);
    let (none, hour) = (None::<Money>, TimeDelta::hours(1));
    let query = rayfall!((select {from: t
        where: (and (== id #o.id) (== day #o.day) (== opens #o.opens) (> opens 09:30:00)
                    (< local #o.at) (within price [#low #high]) (in price #prices)
                    (in price [#low #o.price]) (nil? (< price #none)))
        last: (max local) later: (max (+ at #hour)) total: (sum (+ price (as 'dec3 #low)))}));
    let row = query.run().unwrap().rows().next().unwrap();
    assert_eq!(row.last, Some(o.local));
    assert_eq!(row.later.map(DateTime::from), Some(o.at + hour));
    assert_eq!(Money::from(row.total), money("39.979"));
}

#[test]
fn a_parameter_that_does_not_fit_fails_its_query() {
    let t = Table::<Order>::from_rows([order()]).unwrap();
    let (far, fine, long) = (new_year(3000), money("0.001"), TimeDelta::MIN);
    let shift = |at: NaiveDateTime| at + TimeDelta::days(200_000);
    for error in [
        rayfall!((select {from: t where: (< at #far)})).run().err(),
        rayfall!((select {from: t where: (in at #([far]))})).run().err(),
        rayfall!((select {from: t where: (< price #(Money::MAX))})).run().err(),
        rayfall!((select {from: t x: (as 'dec2 #fine)})).run().err(),
        rayfall!((window {from: t order: at range: [#long 0] funcs: {n: (count)}})).run().err(),
    ] {
        assert_eq!(error.unwrap().kind(), ErrorKind::Overflow);
    }
    let error = rayfall!((select {from: t x: (#shift local)})).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Function);
}

#[test]
fn computed_values_fill_fields() {
    let t = Table::<Order>::from_rows([order()]).unwrap();
    let query = rayfall!((update {from: t price: (round (* price 1.1m) 2) at: (+ at 1D)
                                  wait: (neg wait) into: Order}));
    let (at, wait) = (order().at + TimeDelta::days(1), Some(TimeDelta::nanoseconds(5)));
    assert!(query.run().unwrap().rows().eq([Order { price: money("21.99"), at, wait, ..order() }]));
}

#[test]
fn a_dynamic_value_that_its_field_cannot_hold_is_refused() {
    #[derive(Table, Debug)]
    struct Opening {
        opens: NaiveTime,
    }
    let column = Column::from(vec![Timespan::from_nanos(-1)]);
    let error = Table::from_columns([("opens", column)]).unwrap().typed::<Opening>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Schema);
}

#[test]
fn rows_with_a_uuid_can_be_collected() {
    #[derive(Table)]
    struct User {
        friends: Vec<Uuid>,
    }
    let users = Table::from_iter([User { friends: vec![Uuid::max()] }]);
    assert_eq!(users.values(|c| c.friends), [[Uuid::max()]]);
}

#[test]
fn compiler_output_is_pinned() {
    trybuild::TestCases::new().compile_fail("tests/typed/ui/foreign/*.rs");
}
