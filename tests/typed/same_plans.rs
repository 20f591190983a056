//! A query has one optimized plan, whether `rayfall!` or a session reads it.

use std::collections::HashMap;

use rayforce::lang::Session;
use rayforce::prelude::*;

use crate::fixtures::trades;

#[derive(Table)]
struct Quote {
    sym: Sym,
    ts: Timestamp,
    bid: f64,
}

fn quotes() -> Table<Quote> {
    let ts = "2024-01-01T08:00".parse().unwrap();
    [("A", 9.0), ("D", 1.0)]
        .map(|(sym, bid)| Quote { sym: sym.into(), ts, bid })
        .into_iter()
        .collect()
}

/// The optimized plan. Columns of one name are numbered afresh as they appear, since an outer join's
/// copy of a key is labelled `sym'` by the macro and `sym#2` by a session.
pub fn optimized(explained: &str) -> String {
    let plan = explained.split_once("Optimized:\n").unwrap_or_else(|| panic!("{explained}")).1;
    let ends_word = |c: char| c.is_whitespace() || ",()[]".contains(c);
    let mut labels: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut renumbered = String::new();
    for piece in plan.split_inclusive(ends_word) {
        let label = piece.trim_end_matches(ends_word);
        let name = label.split('#').next().unwrap().trim_end_matches('\'');
        let seen = labels.entry(name).or_default();
        if !seen.contains(&label) {
            seen.push(label);
        }
        let primes = "'".repeat(seen.iter().position(|known| *known == label).unwrap());
        renumbered.extend([name, &primes, &piece[label.len()..]]);
    }
    renumbered
}

/// Each query's text, with the macro's explanation of it.
macro_rules! explained {
    ($($query:tt)*) => { [$((stringify!($query), rayfall!($query).explain())),*] };
}

#[test]
fn the_macro_and_a_session_plan_alike() {
    let (t, q) = (trades(), quotes());
    let mut session = Session::new();
    session.set("t", t.clone());
    session.set("q", q.clone());
    // The macro's joins, windows and updates keep extra columns for rows of pairs, until a select
    // names its outputs.
    let queries = explained! {
        (select {from: t where: (> price 15)})
        (select {from: t where: (and (in sym [A B]) (< qty (+ 2 3))) sym: sym cost: (* price qty)})
        (select {from: t hour: ts.hh size: (if (> qty 2) 'large 'small) place: (fill "none" venue)})
        (select {from: t n: (count) mean: (avg price)})
        (select {from: t by: sym total: (sum qty) twice: (* total 2)})
        (select {from: t by: {sym: sym lot: (xbar qty 2)} top: (max price)})
        (select {from: t asc: sym desc: price})
        (select {from: t desc: price take: 2})
        (select {from: t take: -2 qty: qty so_far: (sums qty)})
        (select {from: (select {from: t by: sym n: (count)}) where: (and (> n 1) (== sym 'A))})
        (select {from: (inner-join [sym] t q) where: (> bid 2.0) qty: qty bid: bid})
        (select {from: (left-join [sym] t q) qty: qty bid: bid})
        (select {from: (full-join [sym] t q) sym: sym qty: qty bid: bid})
        (semi-join [sym] t q)
        (anti-join [sym] t q)
        (select {from: (cross-join t q) gap: (- price bid)})
        (select {from: (inner-join [sym] (alias 'a t) (alias 'b t) {on: (< a.qty b.qty)})
            low: a.qty high: b.qty})
        (select {from: (asof-join [sym ts] t q) qty: qty bid: bid})
        (select {from: (inner-asof-join [sym ts] t q) qty: qty bid: bid})
        (select {from: (window-join [sym ts] (list ts ts) t q {top: (max bid)}) qty: qty top: top})
        (select {from: (window-join1 [sym ts] (list ts ts) t q {n: (count)}) qty: qty n: n})
        (select {from: (window {from: t part: sym desc: price frame: 'running
            funcs: {place: (rank) held: (sum qty)}}) place: place held: held})
        (select {from: t where: (in sym (select {from: q sym: sym}))})
        (select {from: t where: (> price (scalar (select {from: q top: (max bid)})))})
        (select {from: t where: (exists [sym] q {on: (> bid price)})})
        (select {from: (update {from: t where: (> qty 1) by: sym qty: (sum qty)}) sym: sym qty: qty})
        (delete {from: t where: (< qty 4)})
        (insert t t)
        (upsert q [sym] q)
        (union-all t t)
        (union-all t t t t t)
        (distinct (select {from: t sym: sym}))
        (ungroup (select {from: t by: sym all: (collect qty)}))
        (pivot t 'sym 'side 'qty sum)
        (-> t (inner-join [sym] q) (select {by: sym gap: (avg (- price bid))}) (select {desc: gap take: 1}))
    };
    let mut differences = String::new();
    for (text, typed) in &queries {
        let read = session.query(text).unwrap_or_else(|error| panic!("{text}: {error}")).explain();
        let (typed, read) = (optimized(typed), optimized(&read));
        if typed != read {
            differences += &format!("{text}\nrayfall!:\n{typed}session:\n{read}\n");
        }
    }
    assert!(differences.is_empty(), "{differences}");
}
