//! Decimals in typed tables and in the builder.

use rayforce::prelude::*;
use rayforce::{DataType, ErrorKind, Value, col, lit};

#[derive(Column, Clone, Copy, Debug, PartialEq)]
struct Euros(Decimal<2>);

#[derive(Table, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Line {
    price: Decimal<2>,
    qty: i64,
    rate: Option<Decimal<4>>,
}

fn dec<const SCALE: u8>(text: &str) -> Decimal<SCALE> {
    text.parse().unwrap()
}

fn lines() -> Table<Line> {
    [("19.99", 3, Some("0.075")), ("0.10", 1, None), ("19.99", 2, Some("0.2"))]
        .map(|(price, qty, rate)| Line { price: dec(price), qty, rate: rate.map(dec) })
        .into_iter()
        .collect()
}

#[test]
fn the_scale_of_each_result_is_in_its_type() {
    let t = lines();
    let query = rayfall!((select {from: t
        cost: (* price qty) tax: (* cost (fill 0 rate)) due: (round (+ cost tax) 2)
        third: (div-round price 3 3) coins: (round price 0.05m) whole: (floor price)
        float: (as 'f64 price) back: (as 'dec3 float)}));
    let row = query.run().unwrap().rows().next().unwrap();
    assert_eq!((row.cost, row.tax), (dec::<2>("59.97"), dec::<6>("4.49775")));
    assert_eq!((row.due, row.third), (dec::<2>("64.47"), dec::<3>("6.663")));
    assert_eq!((row.coins, row.whole), (dec::<2>("20"), dec::<0>("19")));
    assert_eq!((row.float, row.back), (19.99, dec::<3>("19.99")));
}

#[test]
fn groups_windows_and_parameters_take_decimals() {
    let (t, least, wanted) = (lines(), dec::<3>("0.099"), [dec::<1>("0.1")]);
    let totals = rayfall!((select {from: t where: (> price #least) by: price
                                   total: (sum (* price qty)) mean: (avg rate) asc: price}));
    let totals = totals.run().unwrap();
    assert_eq!(totals.slice(|c| c.total).unwrap(), [dec::<2>("0.1"), dec("99.95")]);
    assert_eq!(totals.values(|c| c.mean), [None, Some(dec::<6>("0.1375"))]);

    let found =
        rayfall!((select {from: t where: (and (in price #wanted) (within price [0 0.5m]))}));
    assert_eq!(found.run().unwrap().values(|c| c.qty), [1]);

    let near = rayfall!((window {from: t order: price range: [-0.5m 0] funcs: {n: (sum qty)}}));
    assert!(near.run().unwrap().rows().map(|(_, new)| new.n).eq([5, 1, 5]));
}

#[test]
fn keys_match_across_scales() {
    #[derive(Table)]
    struct Band {
        price: Decimal<3>,
        name: Sym,
    }
    let bands = [("0.1", "low"), ("19.991", "high")];
    let bands =
        Table::from_iter(bands.map(|(at, name)| Band { price: dec(at), name: name.into() }));
    let mut t = lines();
    let joined = rayfall!((select {from: (inner-join [price] t bands) name: name})).run().unwrap();
    assert_eq!(joined.values(|c| c.name), [Sym::new("low")]);

    t.upsert(|c| c.price, [Line { price: dec("0.1"), qty: 7, rate: None }]).unwrap();
    assert_eq!(t.values(|c| c.qty), [3, 7, 2]);
}

#[test]
fn a_newtype_survives_while_its_scale_does() {
    #[derive(Table)]
    struct Fee {
        fee: Euros,
    }
    let t = Table::from_iter(["1.25", "2"].map(|fee| Fee { fee: Euros(dec(fee)) }));
    let query = rayfall!((select {from: t total: (+ (sum fee) 1) finer: (+ total 0.001m)}));
    let row = query.run().unwrap().rows().next().unwrap();
    assert_eq!((row.total, row.finer), (Euros(dec("4.25")), dec::<3>("4.251")));
}

#[test]
fn an_update_never_rounds() {
    let t = lines();
    let halved = rayfall!((update {from: t where: (> qty 2) price: (* price 0.5m) into: Line}));
    let error = halved.run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Overflow);
    assert_eq!(error.message(), "9.995 does not fit `dec2` without rounding");
}

#[test]
fn serde_uses_text() {
    let json = serde_json::to_string(&lines().to_dynamic()).unwrap();
    assert!(json.starts_with(r#"[{"price":"19.99","qty":3,"rate":"0.0750"}"#), "{json}");
    assert!(lines().rows().eq(serde_json::from_str::<Vec<Line>>(&json).unwrap()));
    assert!(serde_json::from_str::<Decimal<2>>(r#""0.001""#).is_err());
}

#[test]
fn the_builder_rounds_and_refuses_alike() {
    let query = lines().to_dynamic().query();
    let first = |expr| Ok(query.select([("x", expr)]).run()?.column("x")?.iter().next().unwrap());
    let gross = (col("price") * dec::<1>("1.2")).round_to(2);
    assert_eq!(first(gross).unwrap(), Value::from(dec::<2>("23.99")));
    assert_eq!(first(col("price").div_round(4, 1)).unwrap(), Value::from(dec::<1>("5")));

    let error: rayforce::RayError = first(col("price") * 1.2).unwrap_err();
    assert!(error.kind() == ErrorKind::Type && error.message().contains("`1.5m`"), "{error}");
    for impossible in
        [lit(1).cast(DataType::Decimal(19)), lit(Value::Null(DataType::Decimal(200))) + 1]
    {
        assert_eq!(first(impossible).unwrap_err().kind(), ErrorKind::Type);
    }
    let nothing = || lit(Value::Null(DataType::Decimal(200)));
    for impossible in [nothing().eq(nothing()), lit(Value::NULL).cast(DataType::Decimal(200))] {
        assert_eq!(first(impossible).unwrap_err().kind(), ErrorKind::Type);
    }
}
