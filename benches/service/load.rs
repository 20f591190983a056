//! Small work while other work goes on.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rayforce::prelude::*;

use crate::{Trade, small_query, spread, trade, trades};

/// Runs `measure` while `threads` others repeat `background`, and counts their repeats.
fn beside(threads: usize, background: impl Fn() + Sync, measure: impl FnOnce()) -> usize {
    let is_done = AtomicBool::new(false);
    let repeat = || std::iter::from_fn(|| (!is_done.load(Relaxed)).then(&background)).count();
    std::thread::scope(|scope| {
        let others: Vec<_> = (0..threads).map(|_| scope.spawn(repeat)).collect();
        measure();
        is_done.store(true, Relaxed);
        others.into_iter().map(|other| other.join().unwrap()).sum()
    })
}

/// Each row is a commit of its own. Readers query the latest rows of the latest snapshot, flat out.
pub fn appends() {
    const ROWS: usize = 5_000_000;
    for readers in 0..=2 {
        let shared = Shared::new(Table::<Trade>::default());
        let read = || {
            let latest = shared.snapshot().query().tail(1000);
            rayfall!((select {from: latest by: sym total: (sum qty)})).run().unwrap();
        };
        let (start, mut random) = (Instant::now(), fastrand::Rng::with_seed(1));
        let reads = beside(readers, read, || {
            for id in 0..ROWS {
                shared.commit(|trades| trades.push(trade(&mut random, id, 10))).unwrap();
            }
        });
        assert_eq!(shared.snapshot().values(|c| c.id).len(), ROWS);
        let [appends, reads] = [ROWS, reads].map(|n| n as f64 / start.elapsed().as_secs_f64());
        println!("{readers} readers: {appends:.0} appends and {reads:.0} queries a second");
    }
}

/// Requests are due every millisecond, and each is timed from when it was due.
pub fn latency() {
    let (small, large) = (trades(1000, 10), trades(10_000_000, 10));
    let medium = large.query().head(100_000).run().unwrap();
    let scattered = rayfall!((select {from: large id: (% (* id 7919) 10000019) paid: price}));
    let scattered = scattered.run().unwrap();
    let join = || drop(rayfall!((inner-join [id] large scattered)).run().unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let awaited = || runtime.block_on(small_query(&small, 50.0).into_future());
    let requests: [(&str, &dyn Fn() -> rayforce::Result<Table>); 3] = [
        ("1,000 rows", &|| small_query(&small, 50.0).run()),
        ("1,000 rows, awaited", &awaited),
        ("100,000 rows", &|| small_query(&medium, 50.0).run()),
    ];
    for joins in 0..=2 {
        for (name, request) in requests {
            beside(joins, join, || {
                let start = Instant::now();
                let timed = (0..3000).map(|number| {
                    let due = start + Duration::from_millis(number);
                    std::thread::sleep(due.saturating_duration_since(Instant::now()));
                    request().unwrap();
                    due.elapsed()
                });
                println!("{joins} joins, {name}: {}", spread(timed.collect()));
            });
        }
    }
}
