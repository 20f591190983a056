//! How soon each operator and algorithm returns once it is cancelled, and how far it grows under a
//! memory limit. `ONLY` keeps the queries whose names hold its text.

use std::time::{Duration, Instant};

use rayforce::lang::Session;
use rayforce::{CancelToken, ErrorKind, Options, Query};

use crate::mebibytes;

const MOMENTS: u32 = 8;
/// A query that takes longer is cancelled within this first part of it.
const LONGEST: Duration = Duration::from_millis(1200);
const LIMIT: usize = 32 << 20;

const SETUP: &str = "
(set n 10000000)
(set text (fn [x] (as 'str x)))
(set t (table [id time few many wide x sym] (list (til n) (til n) (rand n 100) (rand n 2000000)
    (* 1000003 (rand n n)) (* 0.5 (rand n 1000000)) (as 'sym (text (rand n 1000))))))
(set u (select {from: t wide: wide many: many few: few time: (rand n n) y: x}))
(set s (select {from: (take t 3000000) id: id s: (concat (text wide) \" is a long string\") sym: (as 'sym (text many))}))
(set lists (select {from: t by: many xs: x}))
(set m 1000000)
(set edges (table [a b w] (list (rand n m) (rand n m) (+ 1.0 (rand n 100)))))
(set g (.graph.build edges 'a 'b 'w))
(set dag (.graph.build (select {from: edges where: (< a b)}) 'a 'b))
(set v (select {from: t by: {id: (div id 16)} v: x}))
(set q (first v.v))";

const QUERIES: &[(&str, &str)] = &[
    ("filter", "(select {from: t where: (> (sqrt x) 100)})"),
    ("compute", "(select {from: t y: (exp (log x)) z: (* wide 2)})"),
    ("text", "(select {from: s where: (like s \"*1*2*\") upper: (upper s)})"),
    ("to symbols", "(select {from: s s: (as 'sym s)})"),
    ("group, few", "(select {from: t by: few m: (dev x)})"),
    ("group, many", "(select {from: t by: many m: (avg x)})"),
    ("group, sparse", "(select {from: t by: wide m: (avg x)})"),
    ("group, text", "(select {from: s by: s n: (count)})"),
    ("median", "(select {from: t m: (med x)})"),
    ("median by", "(select {from: t by: few m: (med x)})"),
    ("count distinct", "(select {from: t n: (count (distinct wide))})"),
    ("lists", "(select {from: t by: many xs: x})"),
    ("top by", "(select {from: t by: few xs: (top x 100)})"),
    ("ungroup", "(ungroup lists)"),
    ("distinct", "(distinct (select {from: t many: many few: few}))"),
    ("sort", "(select {from: t asc: x})"),
    ("sort, text", "(select {from: s asc: s})"),
    ("sort, symbols", "(select {from: s asc: sym})"),
    ("top", "(select {from: t desc: x take: 100000})"),
    ("inner join", "(inner-join [wide] t u)"),
    ("left join", "(left-join [many] (take t 2000000) u)"),
    ("full join", "(full-join [wide] t u)"),
    ("anti join", "(anti-join [time] t u)"),
    ("join, text", "(inner-join [s] s s)"),
    ("cross join", "(cross-join (take t 4000) (take u 4000))"),
    ("in", "(select {from: t where: (in wide (select {from: u where: (< few 50) wide: wide}))})"),
    ("as-of join", "(asof-join [few time] t u)"),
    ("window join", "(window-join [few time] (list (- t.time 1000) t.time) t u {high: (max y)})"),
    ("running", "(update {from: t by: many run: (sums x)})"),
    ("window", "(window {from: t part: [few] order: [x] funcs: {r: (rank) m: (mavg 10 x)}})"),
    ("moving", "(select {from: t m: (mmax 1000 x)})"),
    ("pivot", "(pivot t 'many 'few 'x sum)"),
    ("update", "(update {from: t where: (< few 50) x: (* x 2)})"),
    ("upsert", "(upsert (select {from: u where: (> few 0)}) [wide] (take u 3000000))"),
    ("union", "(union-all s (select {from: s id: id s: s sym: (as 'sym s)}))"),
    ("expand", "(-> (til 200000) (.graph.expand g) (.graph.expand g))"),
    ("var-expand", "(.graph.var-expand g [1 2 3] 1 20)"),
    ("paths", "(.graph.paths g 1 1 6)"),
    ("pattern", "(.graph.match (g a b) (g b c) (g c a))"),
    ("view", "(.graph.degree (.graph.where g (> w 9)))"),
    ("dfs", "(.graph.dfs g 1)"),
    ("random walk", "(.graph.random-walk (.graph.where g true) 1 10000000)"),
    ("dijkstra", "(.graph.dijkstra g 1)"),
    ("A*", "(.graph.astar g 1 2 0.0)"),
    ("k shortest", "(.graph.k-shortest g 1 2 200)"),
    ("connected", "(.graph.connected g)"),
    ("topsort", "(.graph.topsort dag)"),
    ("mst", "(.graph.mst g)"),
    ("pagerank", "(.graph.pagerank g)"),
    ("cluster", "(.graph.cluster g)"),
    ("betweenness", "(.graph.betweenness g 4)"),
    ("closeness", "(.graph.closeness g 64)"),
    ("louvain", "(.graph.louvain g)"),
    ("knn", "(select {from: v nearest: (knn v q) take: 100000})"),
];

/// The time from cancelling a run, so long after its start, to its return.
fn delay(query: &Query, after: Duration) -> Duration {
    let token = CancelToken::new();
    let options = Options::new().cancel_on(&token);
    std::thread::scope(|scope| {
        let running = scope.spawn(|| (query.run_with(&options), Instant::now()));
        std::thread::sleep(after);
        let cancelled = Instant::now();
        token.cancel();
        running.join().unwrap().1.saturating_duration_since(cancelled)
    })
}

/// What it does under the limit, and by how many MiB the process grew.
fn under_limit(query: &Query) -> (&'static str, f64) {
    let runtime = rayforce::Runtime::builder().spare_memory(0).build().unwrap();
    let options = Options::new().runtime(&runtime).memory_limit(LIMIT).timeout(LONGEST);
    std::fs::write("/proc/self/clear_refs", "5").unwrap();
    let before = mebibytes("VmRSS");
    let is_refused = query.run_with(&options).is_err_and(|e| e.kind() == ErrorKind::Memory);
    (if is_refused { "refused" } else { "ran" }, mebibytes("VmHWM") - before)
}

pub fn run() {
    let (mut session, only) = (Session::new(), std::env::var("ONLY").unwrap_or_default());
    session.eval(SETUP).unwrap();
    println!(
        "| Query | Time (ms) | Worst delay (ms) | First run's | Under 32 MiB | Growth (MiB) |"
    );
    println!("|---|--:|--:|--:|---|--:|");
    for (name, text) in
        QUERIES.iter().filter(|(name, _)| only.split(';').any(|part| name.contains(part)))
    {
        let query = session.query(text).unwrap();
        // A first run also computes the statistics and indexes that later ones reuse.
        let first = delay(&query, Duration::from_millis(2));
        let start = Instant::now();
        let outcome = query.run_with(&Options::new().timeout(LONGEST)).map(drop);
        assert!(
            outcome.as_ref().err().is_none_or(|e| e.kind() == ErrorKind::Deadline),
            "{outcome:?}"
        );
        let time = start.elapsed().min(LONGEST);
        let delays = (1..MOMENTS).map(|moment| delay(&query, time * moment / MOMENTS));
        let [time, worst, first] =
            [time, delays.max().unwrap(), first].map(|time| time.as_secs_f64() * 1e3);
        let (outcome, growth) = under_limit(&query);
        println!("| {name} | {time:.0} | {worst:.1} | {first:.1} | {outcome} | {growth:.0} |");
    }
}
