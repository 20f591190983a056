//! Bars, VWAP, and trades against quotes, on a generated hour of ticks.
//!
//! `cargo run --release --example market`

use rayforce::Result;
use rayforce::prelude::*;

#[derive(Table, Debug, PartialEq)]
struct Trade {
    sym: Sym,
    ts: Timestamp,
    price: f64,
    qty: i64,
}

#[derive(Table, Debug, PartialEq)]
struct Quote {
    sym: Sym,
    ts: Timestamp,
    bid: f64,
    ask: f64,
}

#[derive(Table, Debug, PartialEq)]
struct Bar {
    sym: Sym,
    ts: Timestamp,
    open: f64,
    high: f64,
    low: f64,
    close: f64,
    volume: i64,
    vwap: f64,
}

/// What trading cost, against the quote that stood at the time.
#[derive(Table, Debug, PartialEq)]
struct Cost {
    sym: Sym,
    trades: i64,
    unquoted: i64,
    effective_spread: Option<f64>,
}

/// A trade, and the range of the quotes in the seconds before it.
#[derive(Table, Debug, PartialEq)]
struct Context {
    sym: Sym,
    ts: Timestamp,
    price: f64,
    quotes: i64,
    low: Option<f64>,
    high: Option<f64>,
}

/// Each symbol is quoted every second, on a random walk in cents. About one quote in three is
/// traded on, half a second later.
fn ticks(seconds: i64) -> Result<(Table<Trade>, Table<Quote>)> {
    let open = "2025-03-03T14:30".parse::<Timestamp>()?.unix_nanos();
    let at = |millis: i64| Timestamp::from_unix_nanos(open + millis * 1_000_000);
    let mut state = 1_u64;
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        ((state >> 33) % bound) as i64
    };
    let mut cents = [("ACME", 10_000), ("GLOBEX", 25_000), ("INITECH", 5_000)];
    let (mut trades, mut quotes) = (Vec::new(), Vec::new());
    for second in 0..seconds {
        for (name, mid) in &mut cents {
            *mid += below(5) - 2;
            let (sym, [bid, ask]) =
                (Sym::new(name), [-1, 1].map(|step| (*mid + step) as f64 / 100.0));
            quotes.push(Quote { sym: sym.clone(), ts: at(second * 1000), bid, ask });
            if below(3) == 0 {
                let (price, qty) = (if below(2) == 0 { bid } else { ask }, 100 * (1 + below(9)));
                trades.push(Trade { sym, ts: at(second * 1000 + 500), price, qty });
            }
        }
    }
    Ok((trades.into_iter().collect(), quotes.into_iter().collect()))
}

fn bars(trades: &Table<Trade>) -> Query<Bar> {
    rayfall!((select {from: trades by: {sym: sym ts: (xbar ts 00:05:00)}
        open: (first price) high: (max price) low: (min price) close: (last price)
        volume: (sum qty) vwap: (wavg qty price)
        asc: [sym ts] into: Bar}))
}

fn costs(trades: &Table<Trade>, quotes: &Table<Quote>) -> Query<Cost> {
    rayfall!((-> trades
        (asof-join [sym ts] quotes)
        (update {mid: (/ (+ bid ask) 2)})
        (select {by: sym trades: (count) unquoted: (sum (nil? mid))
            effective_spread: (wavg qty (* 2 (abs (- price mid))))
            asc: sym into: Cost})))
}

fn contexts(trades: &Table<Trade>, quotes: &Table<Quote>) -> Query<Context> {
    rayfall!((-> trades
        (window-join1 [sym ts] (list (- ts 00:00:10) ts) quotes
            {quotes: (count) low: (min bid) high: (max ask)})
        (select {into: Context})))
}

fn main() -> Result<()> {
    let (trades, quotes) = ticks(3600)?;
    println!("Five-minute bars\n{}", bars(&trades).run()?);

    let trend = rayfall!((-> #(bars(&trades))
        (window {part: sym order: ts frame: 'running
            funcs: {day_vwap: (wavg volume vwap) change: (- close (lag close))}})
        (select {where: (== sym 'ACME) ts: ts close: close change: change day_vwap: day_vwap})));
    println!("ACME against its VWAP so far\n{}", trend.run()?);

    println!("Spreads paid\n{}", costs(&trades, &quotes).run()?);
    println!("The ten seconds before each trade\n{}", contexts(&trades, &quotes).tail(5).run()?);

    for (trade, quote) in rayfall!((asof-join [sym ts] trades quotes)).head(3).run()? {
        if let Some(Quote { bid, ask, ts, .. }) = quote {
            println!("{} traded at {}, quoted {bid} to {ask} at {ts}", trade.sym, trade.price);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_sums_up_its_trades() -> Result<()> {
        let (trades, _) = ticks(300)?;
        let acme: Vec<_> = trades.rows().filter(|trade| trade.sym == "ACME").collect();
        let volume: i64 = acme.iter().map(|trade| trade.qty).sum();
        let turnover: f64 = acme.iter().map(|trade| trade.price * trade.qty as f64).sum();
        let bars: Vec<_> = bars(&trades).run()?.rows().collect();
        assert_eq!((bars.len(), bars[0].volume), (3, volume));
        assert_eq!((bars[0].open, bars[0].close), (acme[0].price, acme[acme.len() - 1].price));
        assert!((bars[0].vwap - turnover / volume as f64).abs() < 1e-9);
        Ok(())
    }

    #[test]
    fn every_trade_meets_the_quote_that_it_was_made_on() -> Result<()> {
        let (trades, quotes) = ticks(300)?;
        let costs = costs(&trades, &quotes).run()?;
        assert_eq!(costs.values(|c| c.unquoted), [0, 0, 0]);
        assert!(costs.rows().all(|cost| (cost.effective_spread.unwrap() - 0.02).abs() < 1e-9));

        let contexts = contexts(&trades, &quotes).run()?;
        assert!(contexts.rows().all(|it| it.low <= Some(it.price) && Some(it.price) <= it.high));
        assert_eq!(contexts.rows().last().unwrap().quotes, 10);
        Ok(())
    }
}
