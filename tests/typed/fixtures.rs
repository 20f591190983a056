use rayforce::Readable;
use rayforce::prelude::*;

#[derive(Column, Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Buy,
    #[column(rename = "sell")]
    Sell,
}

#[derive(Table, Clone, Debug, PartialEq)]
pub struct Trade {
    pub sym: Sym,
    pub side: Side,
    pub price: f64,
    pub qty: i64,
    pub venue: Option<String>,
    pub ts: Timestamp,
}

pub fn trade_rows() -> [Trade; 5] {
    [
        ("A", Side::Buy, 10.0, 1, Some("X"), "2024-01-01T09:00"),
        ("B", Side::Sell, 20.0, 2, None, "2024-01-01T10:00"),
        ("A", Side::Sell, 30.0, 3, Some("Y"), "2024-01-02T11:00"),
        ("C", Side::Buy, 40.0, 4, None, "2024-01-02T12:00"),
        ("A", Side::Buy, 50.0, 5, Some("X"), "2024-01-02T13:00"),
    ]
    .map(|(sym, side, price, qty, venue, ts)| Trade {
        sym: sym.into(),
        side,
        price,
        qty,
        venue: venue.map(Into::into),
        ts: ts.parse().unwrap(),
    })
}

pub fn trades() -> Table<Trade> {
    trade_rows().into_iter().collect()
}

/// Runs a query, and checks that its row type declares the columns that the binder found.
pub fn run<S: Record>(query: Query<S>) -> Table<S> {
    let table = query.run().unwrap();
    assert_eq!(table.fields().len(), S::fields().len());
    for (found, declared) in table.fields().iter().zip(S::fields()) {
        assert_eq!((&found.name, found.ty.dtype), (&declared.name, declared.ty.dtype));
        assert!(declared.ty.nullable || !found.ty.nullable, "{}", found.name);
    }
    table
}

/// The result of a query, as compact JSON without quotes.
pub fn json<S: Record + serde::Serialize>(query: Query<S>) -> String {
    let rows: Vec<S> = run(query).rows().collect();
    serde_json::to_string(&rows).unwrap().replace('"', "")
}

pub fn pairs<S: Readable>(query: Query<S>) -> Vec<S::Row> {
    query.run().unwrap().rows().collect()
}

pub fn quantities(query: Query<Trade>) -> Vec<i64> {
    run(query).values(|c| c.qty)
}
