//! Resident memory over many queries, and after a large one.

use std::time::Duration;

use rayforce::lang::Session;
use rayforce::prelude::*;
use rayforce::{col, lit};

use crate::{mebibytes, trades};

pub fn run() {
    let (small, mut session) = (trades(1000, 10), Session::new());
    session.set("t", small.clone());
    let mut sizes = Vec::new();
    for number in 0..=1_000_000 {
        let text = format!("a client's text, number {number}");
        let sym = Sym::new(&text);
        rayfall!((select {from: small where: (or (== sym #sym) (== note #text)) tag: #sym}))
            .run()
            .unwrap();
        // Literals make a new plan each time.
        if number % 10 == 0 {
            small.query().filter(col("sym").eq(lit(sym))).run().unwrap();
            session.eval(&format!("(select {{from: t where: (== note {text:?})}})")).unwrap();
        }
        sizes.extend([10_000, 100_000, 1_000_000].contains(&number).then(|| mebibytes("VmRSS")));
    }
    println!("MiB after 10,000, 100,000 and 1,000,000 queries with new strings: {sizes:.1?}");

    let large = trades(10_000_000, 1000);
    let before = mebibytes("VmRSS");
    let joined = rayfall!((inner-join [id] (select {from: large desc: price})
                           (select {from: large by: id text: (first (concat note " of the day"))})));
    let result = joined.run().unwrap();
    let holding = mebibytes("VmRSS");
    drop(result);
    std::thread::sleep(Duration::from_secs(11));
    let after = mebibytes("VmRSS");
    println!(
        "MiB before a large query: {before:.0}; at its end: {holding:.0}; 11 s on: {after:.0}"
    );
}
