//! What a service relies on: limits, futures, batches, reused plans, outlines and spans.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Barrier, Mutex, RwLock};
use std::time::{Duration, Instant};

use rayforce::lang::Session;
use rayforce::{
    Batches, Column, DataType, ErrorKind, Expr, Graph, Options, Query, Runtime, Shared, Table,
    Value, VectorIndex, apply, col, count, lit, param,
};
use tracing::span::{Attributes, Id, Record};

fn numbers(len: i64) -> Query {
    Table::from_columns([("n", Column::from_iter(0..len))]).unwrap().query()
}

/// `n`, through a function that first does something.
fn after(act: impl Fn() + Send + Sync + 'static) -> [(&'static str, Expr); 1] {
    let call = apply("act", [(col("n"), DataType::I64)], DataType::I64, move |args| {
        act();
        Ok(args[0].clone())
    });
    [("n", call)]
}

fn with_threads(threads: usize) -> Options {
    Options::new().runtime(&Runtime::builder().threads(threads).build().unwrap())
}

fn kind<T>(result: rayforce::Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}

#[test]
fn everything_crosses_threads() {
    fn crosses<T: Send + Sync>() {}
    type Local = std::rc::Rc<()>;
    crosses::<(Table<Local>, Query<Local>, Graph<Local>, VectorIndex<Local>, Batches<Local>)>();
    crosses::<(rayforce::Running<Local>, rayforce::BatchStream<Local>, rayforce::Store<Local>)>();
    crosses::<(Shared<Table>, rayforce::Condition<Local>, rayforce::Order<Local>, Options)>();
}

#[test]
fn each_limit_has_its_own_kind_and_holds_for_each_run() {
    let sorted = numbers(100_000).sort([(col("n") % 1000).desc()]);
    let run = |options: Options| kind(sorted.run_with(&options));
    assert_eq!(run(Options::new().deadline(Instant::now())), Some(ErrorKind::Deadline));
    assert_eq!(run(Options::new().timeout(Duration::ZERO)), Some(ErrorKind::Deadline));
    assert_eq!(run(Options::new().memory_limit(200_000)), Some(ErrorKind::Memory));
    let roomy = Options::new().memory_limit(8 << 20).timeout(Duration::MAX);
    let kept: Vec<Table> = (0..30).map(|_| sorted.run_with(&roomy).unwrap()).collect();
    assert_eq!(kept[29], sorted.run().unwrap());

    // These texts are not in the pool.
    let texts = Column::from_iter((0..40_000).map(|n| format!("{n:200}")));
    let texts = Table::from_columns([("s", texts)]).unwrap().query();
    for query in [texts.select([("s", col("s").upper())]), texts.distinct()] {
        assert_eq!(
            kind(query.run_with(&Options::new().memory_limit(5 << 20))),
            Some(ErrorKind::Memory)
        );
    }

    let endless = numbers(1000).select(after(|| std::thread::sleep(Duration::from_millis(20))));
    let brief = Options::new().timeout(Duration::from_millis(1));
    assert_eq!(kind(endless.run_with(&brief)), Some(ErrorKind::Deadline));
}

#[test]
fn many_symbols_sort_as_their_texts_do() {
    let texts = numbers(20_000).select([("s", (col("n") * 7919 % 20_011).cast(DataType::Str))]);
    let symbols = texts.select([("s", col("s").cast(DataType::Sym))]).run().unwrap().query();
    let sorted = |rows: &Query| {
        rows.sort([col("s").desc()]).select([("s", col("s").cast(DataType::Str))]).run()
    };
    assert_eq!(sorted(&symbols).unwrap(), sorted(&texts).unwrap());
}

#[test]
fn a_query_keeps_to_its_threads() {
    let caller = std::thread::current().id();
    let query =
        numbers(100_000).select(after(move || assert_eq!(std::thread::current().id(), caller)));
    assert_eq!(query.run_with(&with_threads(4).threads(1)).unwrap().nrows(), 100_000);
}

#[test]
fn a_query_ends_while_others_hold_every_thread() {
    let (options, gate) = (with_threads(2), Arc::new(RwLock::new(())));
    let (closed, arrivals) = (gate.write().unwrap(), Arc::new(AtomicUsize::new(0)));
    let (theirs, arrived) = (gate.clone(), arrivals.clone());
    let stuck = numbers(100_000).select(after(move || {
        arrived.fetch_add(1, SeqCst);
        drop(theirs.read());
    }));
    let stuck = [stuck.spawn(&options), stuck.spawn(&options)];
    while arrivals.load(SeqCst) < 4 {
        std::thread::yield_now();
    }
    let total = numbers(100_000).select([("n", col("n").sum())]).run_with(&options).unwrap();
    assert_eq!(total.column("n").unwrap().get(0), Some(Value::I64(4_999_950_000)));
    drop(closed);
    stuck.into_iter().for_each(|query| assert_eq!(block_on(query).unwrap().nrows(), 100_000));
}

#[test]
fn a_panic_in_a_function_fails_its_query_alone() {
    let (options, rows) = (with_threads(2), numbers(100_000));
    let failing = rows.select(after(|| panic!("expected"))).spawn(&options);
    let sound = rows.select(after(|| ())).spawn(&options);
    assert_eq!(kind(block_on(failing)), Some(ErrorKind::Function));
    assert_eq!(block_on(sound).unwrap(), block_on(rows.into_future()).unwrap());
}

#[test]
fn only_a_tiny_query_runs_on_the_awaiting_thread() {
    for (len, is_here) in [(100, true), (10_000, false)] {
        let total = numbers(len).select([("n", col("n").sum())]);
        let spans = spans_of(|| assert_eq!(block_on(total.into_future()).unwrap().nrows(), 1));
        assert_eq!(spans.contains(&"query"), is_here);
    }
}

/// A query whose first row waits twice at the barrier, and its calls. The channel closes when the
/// query is gone.
fn pausing(barrier: Arc<Barrier>) -> (Query, Receiver<()>) {
    let ((calls, called), count) = (channel(), AtomicUsize::new(0));
    let query = numbers(1000).select(after(move || {
        calls.send(()).unwrap();
        if count.fetch_add(1, SeqCst) == 0 {
            barrier.wait();
            barrier.wait();
        }
    }));
    (query, called)
}

#[test]
fn dropping_a_future_or_a_stream_cancels_its_work() {
    let starts: [fn(Query) -> Box<dyn std::any::Any>; 2] = [
        |query| Box::new(query.into_future()),
        |query| {
            let mut stream = query.batches(10).into_stream();
            let mut context = std::task::Context::from_waker(std::task::Waker::noop());
            assert!(std::pin::pin!(stream.next()).poll(&mut context).is_pending());
            Box::new(stream)
        },
    ];
    for start in starts {
        let barrier = Arc::new(Barrier::new(2));
        let (query, called) = pausing(barrier.clone());
        let running = start(query);
        barrier.wait();
        drop(running);
        barrier.wait();
        assert!(called.iter().count() <= 8);
    }
}

#[test]
fn batches_are_the_result_in_pieces() {
    let rows = numbers(150_000);
    let symbols = (col("n") % 7).cast(DataType::Str).cast(DataType::Sym);
    let queries = [
        rows.filter((col("n") % 50).eq(0)).select([("s", symbols), ("n", col("n"))]),
        rows.filter(col("n").gt(149_990)),
        rows.filter(col("n").lt(0)),
        rows.slice(5, 70_000).sort([col("n").desc()]),
        rows.select([("n", count())]),
    ];
    for (query, size) in queries.iter().flat_map(|query| [(query, 999), (query, usize::MAX)]) {
        let (whole, mut start) = (query.run().unwrap(), 0);
        let mut stream = query.batches(size).into_stream();
        for batch in query.batches(size).map(Result::unwrap) {
            assert!(!batch.is_empty() && batch == whole.query().slice(start, size).run().unwrap());
            assert_eq!(block_on(stream.next()).unwrap().unwrap(), batch);
            start += batch.nrows();
        }
        assert!(start == whole.nrows() && block_on(stream.next()).is_none());
    }
    let late_failure = rows.select([("n", lit(1) % (col("n") - 140_000))]);
    let kinds: Vec<_> = late_failure.batches(1 << 16).map(kind).collect();
    assert_eq!(kinds, [None, None, Some(ErrorKind::Domain)]);
    assert_eq!(rows.batches(0).map(kind).collect::<Vec<_>>(), [Some(ErrorKind::Domain)]);
}

/// Notes the name of each span.
#[derive(Clone, Default)]
struct Spans(Arc<Mutex<Vec<&'static str>>>);

impl tracing::Subscriber for Spans {
    fn enabled(&self, _: &tracing::Metadata) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes) -> Id {
        self.0.lock().unwrap().push(span.metadata().name());
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

fn spans_of(work: impl FnOnce()) -> Vec<&'static str> {
    // With only one, a span that another test meets first would be switched off for all threads.
    let (spans, _second) = (Spans::default(), tracing::Dispatch::new(Spans::default()));
    tracing::subscriber::with_default(spans.clone(), work);
    spans.0.lock().unwrap().clone()
}

#[test]
fn a_plan_is_reused_on_other_rows_and_parameters_but_no_statistic_is() {
    let total = |values: [i64; 2], floor: i64| {
        let rows = Table::new(&["n"], &[Value::vec(&values)]).unwrap().query();
        let total = rows.filter(col("n").gt(param(floor))).select([("n", col("n").sum())]).run();
        total.map(|total| total.column("n").unwrap().get(0).unwrap()).map_err(|error| error.kind())
    };
    let first = spans_of(|| assert_eq!(total([1, 2], 0), Ok(Value::I64(3))));
    assert_eq!(first[..3], ["query", "plan", "operator"]);
    let later = spans_of(|| {
        assert_eq!(total([5, 700], 5), Ok(Value::I64(700)));
        assert_eq!(total([i64::MAX, 1], 0), Err(ErrorKind::Overflow));
    });
    assert!(later.contains(&"query") && !later.contains(&"plan"), "{later:?}");
}

#[test]
fn queries_that_differ_in_what_decides_a_plan_share_none() {
    let mut session = Session::new();
    let setup = "(set t (table [k x] (list [1 2 3] [10 20 30]))) (set u (table [k x] (list [1 2 3] [4 5 6])))
        (set moving (fn [n] (at (select {from: t y: (msum n x)}) 'y)))
        (set scaled (fn [n] (at (select {from: t y: (* n x)}) 'y)))
        (set right (fn [a b] (at (inner-join [k] a b) 'x_right)))
        (set total (fn [a] (at (select {from: a y: (sum x)}) 'y)))";
    session.eval(setup).unwrap();
    for (text, expected) in [
        ("(moving 1)", "[10 20 30]"),
        ("(moving 2)", "[10 30 50]"),
        ("(scaled 2)", "[20 40 60]"),
        ("(scaled 2.0)", "[20.0 40.0 60.0]"),
        ("(/ 1 (scaled 0.0))", "(/ 1 [0.0 0.0 0.0])"),
        ("(/ 1 (scaled -0.0))", "(/ -1 [0.0 0.0 0.0])"),
        ("(scaled [1 0 1])", "[10 0 30]"),
        ("(scaled [0 1 0])", "[0 20 0]"),
        ("(right t t)", "[10 20 30]"),
        ("(right t u)", "[4 5 6]"),
        ("(right u t)", "[10 20 30]"),
        ("(total t)", "[60]"),
        ("(total (table [k x] (list [1 2] [0Nl 5])))", "[5]"),
        ("(total (table [x k] (list [1 2] [7 8])))", "[3]"),
    ] {
        assert_eq!(session.eval(text).unwrap(), session.eval(expected).unwrap(), "{text}");
    }
    let moving =
        |len: i64| numbers(3).select([("n", col("n").moving_sum(param(len)))]).run().unwrap();
    assert_eq!(moving(1), numbers(3).run().unwrap());
    assert_eq!(moving(2).column("n").unwrap().as_slice::<i64>().unwrap(), [0, 1, 3]);
}

#[test]
fn an_outline_has_each_operators_rows_and_draws_any_label() {
    let odd = numbers(1000).filter((col("n") % 2).eq(param(1)));
    let query =
        odd.group_by_exprs([("a\"] <b>\\", col("n") % 10)]).aggregate([("c", count())]).head(3);
    let outline = query.analyze(&Options::new()).unwrap();
    let rows: Vec<_> = outline.operators().iter().map(|operator| operator.rows.unwrap()).collect();
    assert_eq!(rows, [1000, 500, 5, 3, 3], "{outline}");
    assert!(outline.to_string().contains("  scan 1000 rows: n [1000 rows, "), "{outline}");

    let outline = query.outline(&Options::new()).unwrap();
    let (graphviz, mermaid) = (outline.graphviz(), outline.mermaid());
    assert!(graphviz.contains("  n2[label=\"group by [a\\\"] <b>\\\\ = "), "{graphviz}");
    assert!(graphviz.ends_with("  n3 -> n4\n}\n"), "{graphviz}");
    assert!(mermaid.contains("  n2[\"group by #91;a#34;#93; #60;b#62;#92; = "), "{mermaid}");
    assert!(mermaid.starts_with("flowchart BT\n") && mermaid.ends_with("  n3 --> n4\n"));
}
