//! Loads trades from a CSV file, and reports each symbol's turnover by day.

use rayforce::prelude::*;

#[derive(Table)]
struct Trade {
    time: Timestamp,
    sym: Sym,
    price: f64,
    qty: i64,
    venue: Option<Sym>,
}

fn main() -> rayforce::Result<()> {
    let trades = Trade::read_csv(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/trades.csv"))?;

    // Misspell a column, or sum `sym`, and this no longer compiles.
    let least_qty = 10;
    let turnover = rayfall!((select {
        from: trades
        where: (>= qty #least_qty)
        by: [time.date sym]
        shares: (sum qty)
        value: (sum (* price qty))
        average: (/ value shares)
        asc: date
        desc: value
    }))
    .run()?;

    println!("{turnover}");
    for row in turnover.rows().filter(|row| row.value > 60_000.0) {
        println!("{} traded {} shares on {} at {:.2}", row.sym, row.shares, row.date, row.average);
    }
    Ok(())
}
