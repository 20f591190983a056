//! Finds money that goes round in a ring, in a graph that grows while a reader keeps its snapshot.
//!
//! `cargo run --release --example fraud`

use std::thread;

use rayforce::Result;
use rayforce::prelude::*;

#[derive(Table)]
struct Account {
    #[key]
    id: i64,
}

#[derive(Table, Edge)]
struct Transfer {
    #[from(Account)]
    payer: i64,
    #[to(Account)]
    payee: i64,
    ts: Timestamp,
    cents: i64,
}

#[derive(Table, Debug, PartialEq)]
struct Ring {
    began: Timestamp,
    accounts: Vec<i64>,
    sent: i64,
    returned: i64,
}

const NEW_ACCOUNTS: i64 = 1000;
const HOUR: i64 = 3600;

fn at(seconds: i64) -> Timestamp {
    Timestamp::from_unix_nanos((1_740_960_000 + seconds) * 1_000_000_000)
}

/// The accounts that open in an hour, and its transfers. Most are small and go anywhere. One large sum
/// sets out on a ring of four, which closes in the next hour.
fn batch(hour: i64) -> (Table<Account>, Table<Transfer>) {
    let mut state = hour as u64;
    let mut below = |bound: i64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 33) as i64 % bound
    };
    let (first, known, now) = (hour * NEW_ACCOUNTS, (hour + 1) * NEW_ACCOUNTS, hour * HOUR);
    let small = |second| Transfer {
        payer: below(known),
        payee: below(known),
        ts: at(now + second),
        cents: 100 + below(20_000),
    };
    let mut transfers: Vec<_> = (0..HOUR).map(small).collect();
    let mut large = |payer, payee, minute: i64, cents| {
        transfers.push(Transfer { payer, payee, ts: at(now + 60 * minute), cents });
    };
    large(first, first + 1, 40, 900_000);
    large(first + 1, first + 2, 50, 880_000);
    if hour > 0 {
        let earlier = first - NEW_ACCOUNTS;
        large(earlier + 2, first + 3, 10, 860_000);
        large(first + 3, earlier, 20, 840_000);
    }
    // These make a ring too, but no order of them follows the clock.
    for (step, minute) in [(0, 30), (1, 20), (2, 10)] {
        large(first + 10 + step, first + 10 + (step + 1) % 3, minute, 700_000);
    }
    ((first..known).map(|id| Account { id }).collect(), transfers.into_iter().collect())
}

/// Rings of large transfers within two hours, in which each follows the last and passes most of it on.
/// Only a ring's earliest transfer can begin it, so each is found once.
fn rings(payments: &Graph<Transfer>) -> Query<Ring> {
    rayfall!((-> #(payments.source_nodes())
        (.graph.rings (.graph.where payments (>= cents 500000)) 3 6
            {where: (and (> _edge.ts _prev.ts)
                         (<= (- _edge.ts _first.ts) 02:00:00)
                         (>= _edge.cents (* 0.9 _prev.cents)))})
        (select {by: _path_id began: (first _edge.ts) accounts: (collect _src)
            sent: (first _edge.cents) returned: (last _edge.cents)})
        (select {asc: began into: Ring})))
}

fn add_hour(payments: &mut Graph<Transfer>, hour: i64) -> Result<()> {
    let (accounts, transfers) = batch(hour);
    payments.grow(&transfers, &accounts, &accounts)
}

fn first_hours(count: i64) -> Result<Graph<Transfer>> {
    let mut payments = Graph::build(&Table::default(), &Table::default(), &Table::default())?;
    (0..count).try_for_each(|hour| add_hour(&mut payments, hour))?;
    Ok(payments)
}

fn main() -> Result<()> {
    let mut payments = first_hours(3)?;
    let snapshot = payments.clone();
    let audit = thread::spawn(move || rings(&snapshot).run());
    for hour in 3..8 {
        add_hour(&mut payments, hour)?;
        println!("hour {hour}: {} rings in {payments:?}", rings(&payments).run()?.nrows());
    }
    let audited = audit.join().expect("the audit does not panic")?;
    println!("The audit of the first three hours\n{audited}");
    println!("All eight\n{}", rings(&payments).run()?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_shows_once_it_closes_in_order() -> Result<()> {
        assert!(rings(&first_hours(1)?).run()?.is_empty());
        let accounts = vec![0, 1, 2, NEW_ACCOUNTS + 3];
        let ring = Ring { began: at(40 * 60), accounts, sent: 900_000, returned: 840_000 };
        assert_eq!(Vec::from_iter(rings(&first_hours(2)?).run()?), [ring]);
        Ok(())
    }

    #[test]
    fn a_reader_keeps_its_snapshot() -> Result<()> {
        let mut payments = first_hours(3)?;
        let (snapshot, query) = (payments.clone(), rings(&payments));
        (3..6).try_for_each(|hour| add_hour(&mut payments, hour))?;
        assert_eq!((query.run()?.nrows(), rings(&snapshot).run()?.nrows()), (2, 2));
        assert_eq!(rings(&payments).run()?.nrows(), 5);
        Ok(())
    }
}
