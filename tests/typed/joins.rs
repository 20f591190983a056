//! Joins and subqueries.

use rayforce::prelude::*;
use rayforce::{JoinKind, On, WindowStart, col, count};

use crate::fixtures::{Trade, json, pairs, quantities, run, trade_rows, trades};

#[derive(Table, Clone, Debug, PartialEq)]
struct Quote {
    sym: Sym,
    ts: Timestamp,
    price: f64,
}

fn quote_rows() -> [Quote; 4] {
    [
        ("A", "01T08:00", 9.0),
        ("A", "02T10:30", 29.0),
        ("B", "01T11:00", 21.0),
        ("D", "01T08:00", 1.0),
    ]
    .map(|(sym, ts, price)| Quote {
        sym: sym.into(),
        ts: format!("2024-01-{ts}").parse().unwrap(),
        price,
    })
}

fn quotes() -> Table<Quote> {
    quote_rows().into_iter().collect()
}

#[derive(Table, Clone, Debug, PartialEq)]
struct Listing {
    #[table(rename = "Ticker Symbol")]
    ticker: Sym,
    #[table(rename = "Sector")]
    sector: Option<Sym>,
}

fn listing(ticker: &str, sector: Option<&str>) -> Listing {
    Listing { ticker: ticker.into(), sector: sector.map(Sym::new) }
}

fn listings() -> Table<Listing> {
    Table::from_iter([listing("A", Some("tech")), listing("B", None), listing("D", Some("oil"))])
}

/// Checks that the builder's columns lead those of a table of pairs.
fn assert_leads<S>(typed: Query<S>, built: Query) {
    let built = built.run().unwrap();
    let names = typed.fields().unwrap().into_iter().take(built.shape().1).map(|field| field.name);
    assert_eq!(typed.select_columns(names).run().unwrap(), built);
}

#[test]
fn rows_come_out_as_pairs() {
    let (trades, listings, [a1, b, a2, c, a3]) = (trades(), listings(), trade_rows());
    let (tech, blank) = (listing("A", Some("tech")), listing("B", None));
    assert_eq!(
        pairs(rayfall!((inner-join {sym: ticker} trades listings)))[..2],
        [(a1.clone(), tech.clone()), (b.clone(), blank.clone())]
    );
    // A match whose other columns are all null is still a match.
    let tech = || Some(tech.clone());
    assert_eq!(
        pairs(rayfall!((left-join trades listings {sym: ticker}))),
        [(a1, tech()), (b, Some(blank)), (a2, tech()), (c, None), (a3, tech())]
    );
}

#[test]
fn a_full_join_has_each_side_and_the_key_of_either() {
    let (trades, listings) = (trades(), listings());
    let all = rayfall!((full-join {sym: ticker} (alias 't trades) listings));
    let rows: Vec<(Option<Trade>, Option<Listing>)> = pairs(all.clone());
    assert_eq!(rows[3], (Some(trade_rows()[3].clone()), None));
    assert_eq!(rows[5], (None, Some(listing("D", Some("oil")))));
    let keys = run(rayfall!((select {from: all take: -3 sym: sym ours: t.sym theirs: ticker})));
    assert_eq!(keys.values(|c| c.sym), ["C", "A", "D"].map(Sym::new));
    assert_eq!(keys.values(|c| c.ours), [Some("C".into()), Some("A".into()), None]);
    assert_eq!(keys.values(|c| c.theirs), [None, Some("A".into()), Some("D".into())]);
}

#[test]
fn each_join_gives_the_builders_columns() {
    let (t, q) = (trades().query(), quotes().query());
    let built = |kind| t.join(&q, kind, On::keys(["sym"]));
    assert_leads(rayfall!((inner-join [sym] t q)), built(JoinKind::Inner));
    assert_leads(rayfall!((left-join [sym] t q)), built(JoinKind::Left));
    assert_leads(rayfall!((full-join [sym] t q)), built(JoinKind::Full));
    assert_leads(rayfall!((semi-join [sym] t q)), built(JoinKind::Semi));
    assert_leads(rayfall!((anti-join [sym] t q)), built(JoinKind::Anti));
    assert_leads(rayfall!((cross-join t q)), t.cross_join(&q));
    let on = || On::keys(["sym", "ts"]);
    assert_leads(rayfall!((asof-join [sym ts] t q)), t.asof_join(&q, on()));
    assert_leads(rayfall!((inner-asof-join [sym ts] t q)), t.inner_asof_join(&q, on()));
    let outputs = [("n", count()), ("price", col("price").max())];
    assert_leads(
        rayfall!((window-join [sym ts] (list ts ts) t q {n: (count) price: (max price)})),
        t.window_join(&q, on(), [col("ts"), col("ts")], WindowStart::Prevailing, outputs),
    );
}

#[test]
fn what_only_pairs_need_leaves_the_plan() {
    let (t, l) = (trades().query(), listings().query());
    let typed = rayfall!((select {from: (left-join {sym: ticker} t l) qty: qty Sector: sector}));
    let built = t.join(&l, JoinKind::Left, On::pairs([("sym", "Ticker Symbol")]));
    let optimized = |text: String| text.split_once("Optimized:").unwrap().1.to_owned();
    assert_eq!(
        optimized(typed.explain()),
        optimized(built.select_columns(["qty", "Sector"]).explain())
    );
}

#[test]
fn an_asof_join_keeps_the_quotes_own_time() {
    let (trades, quotes, [early, late, ..]) = (trades(), quotes(), quote_rows());
    let matched = pairs(rayfall!((asof-join [sym ts] trades quotes)));
    let matched: Vec<_> = matched.into_iter().map(|(_, quote)| quote).collect();
    assert_eq!(matched, [Some(early), None, Some(late.clone()), None, Some(late)]);
}

#[test]
fn an_alias_reaches_past_a_clash_and_past_an_output() {
    let (trades, quotes) = (trades(), quotes());
    let joined = rayfall!((asof-join [sym ts] (alias 't trades) (alias 'q quotes)));
    let table = joined.run().unwrap();
    assert_eq!(
        json(rayfall!((select {from: table take: 2 price: q.price paid: t.price at: q.ts.hh}))),
        "[{price:9.0,paid:10.0,at:8},{price:null,paid:20.0,at:null}]"
    );
    assert_eq!(
        json(rayfall!((select {from: joined by: q.price n: (count) asc: price}))),
        "[{price:null,n:2},{price:9.0,n:1},{price:29.0,n:2}]"
    );
}

#[test]
fn a_column_under_an_alias_may_be_named_like_a_suffix() {
    let trades = trades();
    assert_eq!(
        json(rayfall!((-> trades (select {time: qty take: 1}) (alias 't) (select {n: t.time})))),
        "[{n:1}]"
    );
}

#[test]
fn three_tables_nest_and_a_table_joins_itself() {
    let (trades, quotes, listings) = (trades(), quotes(), listings());
    let rows: Vec<((Trade, Option<Quote>), Listing)> = pairs(rayfall!(
        (-> trades (asof-join [sym ts] quotes) (inner-join {sym: ticker} listings))
    ));
    assert_eq!(rows[1], ((trade_rows()[1].clone(), None), listing("B", None)));
    assert_eq!(
        json(rayfall!((-> (alias 'a trades)
            (inner-join [sym] (alias 'b trades) {on: (< a.qty b.qty)})
            (select {sym: sym from_qty: a.qty to_qty: b.qty})))),
        "[{sym:A,from_qty:1,to_qty:3},{sym:A,from_qty:1,to_qty:5},{sym:A,from_qty:3,to_qty:5}]"
    );
}

#[test]
fn into_fills_fields_from_either_side() {
    #[derive(Table, Debug, PartialEq)]
    struct Line {
        #[table(rename = "Branch")]
        sector: Option<Sym>,
        sym: Sym,
        ticker: Sym,
        twice: i64,
    }
    let (trades, quotes, listings) = (trades(), quotes(), listings());
    let lines = run(rayfall!((-> listings
        (inner-join {ticker: sym} (asof-join [sym ts] trades quotes))
        (select {twice: (* qty 2) desc: qty take: 1 into: Line}))));
    let line = Line { sector: Some("tech".into()), sym: "A".into(), ticker: "A".into(), twice: 10 };
    assert!(lines.rows().eq([line]));
}

#[test]
fn a_window_join_aggregates_the_right_rows_near_each_left_row() {
    let (trades, quotes) = (trades(), quotes());
    let near = pairs(rayfall!((window-join1 [sym ts] (list (- ts 02:00:00) (+ ts 01:00:00))
        trades quotes {n: (count) top: (max price) all: (collect price)})));
    let near: Vec<_> = near.into_iter().map(|(t, new)| (t.qty, new.n, new.top, new.all)).collect();
    assert_eq!(near[..2], [(1, 1, Some(9.0), vec![9.0]), (2, 1, Some(21.0), vec![21.0])]);
    assert_eq!(near[4], (5, 0, None, vec![]));
}

#[test]
fn subqueries_filter_and_keep_the_row_type() {
    let (t, q) = (trades(), quotes());
    let quoted = rayfall!((select {from: q sym: sym}));
    assert_eq!(quantities(rayfall!((select {from: t where: (in sym quoted)}))), [1, 2, 3, 5]);
    assert_eq!(quantities(rayfall!((select {from: t where: (not-in sym quoted)}))), [4]);
    assert_eq!(
        quantities(rayfall!((select {from: t where: (not-in sym (select {from: q s: sym}))}))),
        [4]
    );
    assert_eq!(
        quantities(rayfall!((select {from: t
            where: (> price (scalar (select {from: q top: (max price)})))}))),
        [3, 4, 5]
    );
    assert_eq!(
        quantities(rayfall!((select {from: (alias 't t) into: Trade
            where: (exists [sym] (alias 'q q) {on: (> q.price t.price)})}))),
        [1, 2]
    );
    assert_eq!(quantities(rayfall!((anti-join [sym] t q))), [4]);
}

#[test]
fn twenty_tables_join() {
    #[derive(Table)]
    struct Link {
        id: i64,
        next: i64,
    }
    let l: Table<Link> = (0..30).map(|id| Link { id, next: id + 1 }).collect();
    macro_rules! chain {
        ($($from:ident $to:lifetime)*) => {
            rayfall!((-> (alias 'a l) $((inner-join (alias $to l) [id]) (select {where: (>= $from.next 0)}))*
                (select {n: (count) last: (max t.next)})))
        };
    }
    let ends = chain!(a 'b b 'c c 'd d 'e e 'f f 'g g 'h h 'i i 'j j 'k k 'l l 'm m 'n n 'o o 'p p 'q q 'r r 's s 't);
    assert_eq!(json(ends), "[{n:30,last:30}]");
}
