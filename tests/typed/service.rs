//! Conditions and orders that are chosen at run time, and tables that threads share.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayforce::prelude::*;
use rayforce::{Condition, ErrorKind, Order, RayError};

use crate::fixtures::{Trade, trades};

#[test]
fn conditions_compose_and_absent_ones_vanish() {
    let kept = |wanted: Condition<Trade>| {
        trades().query().matching(&wanted).run().unwrap().values(|c| c.qty)
    };
    let dear = |floor: f64| rayfall!((condition Trade (> price #floor)));
    let (buys, at_x) =
        (rayfall!((condition Trade (== side 'Buy))), rayfall!((condition Trade (< venue "Y"))));
    assert_eq!(kept(Condition::always().and(None).or(None)), [1, 2, 3, 4, 5]);
    assert!(kept(Condition::never().or(None)).is_empty());
    assert_eq!(kept(buys.clone().and(Some(dear(15.0)))), [4, 5]);
    assert_eq!(kept((!buys).or(dear(45.0))), [2, 3, 5]);
    assert_eq!((kept(at_x.clone()), kept(!at_x)), (vec![1, 5], vec![3]));
}

#[derive(Table, Clone, Debug, PartialEq)]
struct Mixed {
    id: u32,
    #[table(rename = "the score")]
    score: Option<f32>,
    name: Option<Sym>,
    flag: bool,
    guid: Guid,
    note: String,
    tags: Vec<Option<Vec<String>>>,
}

fn mixed(random: &mut fastrand::Rng, id: u32) -> Mixed {
    let note = "n".repeat(random.usize(..3) * 10);
    Mixed {
        id,
        score: random.choice([None, Some(f32::NAN), Some(-0.0), Some(0.0), Some(0.1)]).unwrap(),
        name: random.choice([None, Some(""), Some("b"), Some("a")]).unwrap().map(Sym::new),
        flag: random.bool(),
        guid: format!("{:032x}", random.u8(..3)).parse().unwrap(),
        tags: (0..random.usize(..3))
            .map(|n| random.bool().then(|| vec![note.clone(); n]))
            .collect(),
        note,
    }
}

#[test]
fn pages_by_number_and_by_last_row_cover_any_order() {
    let mut random = fastrand::Rng::with_seed(1);
    let rows = Table::from_iter((0..60).map(|id| mixed(&mut random, id))).query();
    for text in ["score,id", "-score, name,-id", "-name,flag,id,id", "-guid,-flag,note,-score,id"] {
        let order: Order<Mixed> = text.parse().unwrap();
        let (mut next, mut seen) = (rows.order_by(&order), 0);
        for number in 0..9 {
            let page = next.head(7).run().unwrap();
            assert_eq!(page, rows.order_by(&order).page(number, 7).run().unwrap(), "{text}");
            seen += page.nrows();
            next = rows.after(&order, &page.rows().last().unwrap());
        }
        assert_eq!((seen, next.run().unwrap().nrows()), (60, 0));
    }
    let refusal = |text: &str| text.parse::<Order<Mixed>>().unwrap_err().kind();
    assert_eq!(
        ["the score", "--id", "tags"].map(refusal),
        [ErrorKind::Schema, ErrorKind::Schema, ErrorKind::Type]
    );
    assert_eq!(rows.order_by(&"".parse().unwrap()).run().unwrap(), rows.run().unwrap());
}

#[test]
fn pushed_rows_are_those_of_a_collected_table_in_every_clone() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut versions = vec![(Table::<Mixed>::default(), Vec::new())];
    for id in 0..3000 {
        let at = if random.u8(..50) == 0 { random.usize(..versions.len()) } else { 0 };
        let ((table, rows), row) = (&mut versions[at], mixed(&mut random, id));
        match random.u16(..1000) {
            0 => table.upsert(|c| c.id, [&row]),
            1 => table.insert([&row]),
            _ => table.push(&row),
        }
        .unwrap();
        rows.push(row);
        assert_eq!(table.nrows(), rows.len());
        match random.u16(..300) {
            0 => assert_eq!(*table, Table::from_iter(&*rows)),
            1 => versions.push(versions[at].clone()),
            _ => {}
        }
    }
    versions.iter().for_each(|(table, rows)| assert_eq!(*table, Table::from_iter(rows)));
}

#[derive(Table)]
struct Account {
    #[key]
    id: i64,
    balance: i64,
}

#[derive(Table, Edge)]
struct Paid {
    #[from(Account)]
    from: i64,
    #[to(Account)]
    to: i64,
}

#[derive(Clone)]
struct Bank {
    accounts: Table<Account>,
    log: Table<Paid>,
    payments: Graph<Paid>,
}

#[test]
fn snapshots_see_whole_commits_of_tables_and_graphs() {
    let accounts = Table::from_iter((0..2).map(|id| Account { id, balance: 0 }));
    let payments = Graph::build(&Table::default(), &accounts, &accounts).unwrap();
    let shared = Shared::new(Bank { accounts, log: Table::default(), payments });
    let pay = |bank: &mut Bank, to: i64| {
        let balance = bank.accounts.values(|c| c.balance)[1] + 1;
        bank.log.push(Paid { from: 0, to })?;
        bank.accounts.upsert(|c| c.id, [Account { id: 1, balance }])?;
        bank.payments.add_edges(&Table::from_iter([Paid { from: 0, to }]))
    };
    let payments_seen = || {
        let bank = shared.snapshot();
        let hops = rayfall!((.graph.expand #(bank.payments) 0)).run().unwrap().nrows();
        let balance = bank.accounts.values(|c| c.balance)[1] as usize;
        assert_eq!((bank.log.rows().count(), balance), (hops, hops));
        hops
    };
    std::thread::scope(|scope| {
        let write = || {
            for _ in 0..60 {
                shared.commit(|bank| pay(bank, 1)).unwrap();
                shared.commit(|bank| pay(bank, 99)).unwrap_err();
            }
        };
        let writers = [scope.spawn(write), scope.spawn(write)];
        while !writers.iter().all(|writer| writer.is_finished()) {
            payments_seen();
        }
    });
    let panicking =
        |bank: &mut Bank| -> Result<(), RayError> { pay(bank, 1).map(|()| panic!("expected")) };
    assert!(catch_unwind(AssertUnwindSafe(|| shared.commit(panicking))).is_err());
    let nested = shared.commit(|bank| pay(bank, 1).and_then(|()| shared.commit(|_| Ok(()))));
    assert_eq!(nested.unwrap_err().kind(), ErrorKind::Domain);
    assert_eq!(payments_seen(), 120);
}
