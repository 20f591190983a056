//! Drives the service over loopback.

use std::path::Path;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use serde::de::DeserializeOwned;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::routes::{self, Total, Trade};

const WRITERS: usize = 3;
const BATCHES: i64 = 25;
const BATCH: i64 = 7;

/// Dropping it stops the service.
struct Server {
    url: String,
    client: ureq::Agent,
    _runtime: Runtime,
}

impl Server {
    fn start(dir: &Path) -> Server {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, routes::open(dir).unwrap()).into_future());
        let client = ureq::Agent::config_builder().proxy(None).build().into();
        Server { url, client, _runtime: runtime }
    }

    fn text(&self, path: &str) -> Result<String, ureq::Error> {
        self.client.get(format!("{}{path}", self.url)).call()?.body_mut().read_to_string()
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Vec<T> {
        serde_json::from_str(&self.text(path).unwrap()).unwrap()
    }

    fn post(&self, body: String) -> Result<(), ureq::Error> {
        let request = self.client.post(format!("{}/trades", self.url));
        request.content_type("application/json").send(body).map(drop)
    }
}

/// Each writer has a symbol of its own.
fn trades(writer: usize, batches: std::ops::Range<i64>) -> Vec<Trade> {
    let trade = |id| Trade {
        id,
        sym: format!("W{writer}").into(),
        price: (id * 37 % 100) as f64,
        qty: id + writer as i64,
    };
    (batches.start * BATCH..batches.end * BATCH).map(trade).collect()
}

/// Every endpoint's answer for a writer must be that of some number of its whole batches: at least
/// those acknowledged before the request, and at most those sent before the response.
fn check(server: &Server, writer: usize, acknowledged: &AtomicI64, sent: &AtomicI64) {
    fn is_possible<T: PartialEq + std::fmt::Debug>(
        [acknowledged, sent]: [&AtomicI64; 2],
        ask: impl Fn() -> T,
        expected: impl Fn(i64) -> T,
    ) {
        let (least, answer, most) = (acknowledged.load(SeqCst), ask(), sent.load(SeqCst));
        assert!((least..=most).any(|batches| answer == expected(batches)), "{least}: {answer:?}");
    }
    let counts = [acknowledged, sent];
    let total = |batches| {
        let (all, sym) = (trades(writer, 0..batches), format!("W{writer}").into());
        let qty = all.iter().map(|trade| trade.qty).sum();
        Vec::from_iter((batches > 0).then_some(Total { sym, trades: all.len() as i64, qty }))
    };
    is_possible(counts, || server.get(&format!("/totals?sym=W{writer}")), total);

    let second_page = |batches| {
        let mut dear = trades(writer, 0..batches);
        dear.retain(|trade| trade.price >= 30.0);
        dear.sort_by(|a, b| b.price.total_cmp(&a.price).then(a.id.cmp(&b.id)));
        dear.into_iter().skip(10).take(10).collect()
    };
    let path = format!("/trades?sym=W{writer}&min_price=30&sort=-price,id&page=1&size=10");
    is_possible(counts, || server.get::<Trade>(&path), second_page);

    let exported = || {
        let lines = server.text(&format!("/export?sym=W{writer}")).unwrap();
        lines.lines().flat_map(|line| serde_json::from_str::<Vec<Trade>>(line).unwrap()).collect()
    };
    is_possible(counts, exported, |batches| trades(writer, 0..batches));
}

#[test]
fn answers_follow_the_acknowledged_writes_and_survive_a_restart() {
    let dir = tempfile::tempdir().unwrap();
    let [acknowledged, sent] = &<[[AtomicI64; WRITERS]; 2]>::default();
    for batches in [0..BATCHES, BATCHES..2 * BATCHES] {
        let server = &Server::start(dir.path());
        let check = |writer: usize| check(server, writer, &acknowledged[writer], &sent[writer]);
        (0..WRITERS).for_each(check);
        std::thread::scope(|scope| {
            for writer in 0..WRITERS {
                let batches = batches.clone();
                let writing = scope.spawn(move || {
                    for batch in batches {
                        sent[writer].store(batch + 1, SeqCst);
                        let body = serde_json::to_string(&trades(writer, batch..batch + 1));
                        server.post(body.unwrap()).unwrap();
                        acknowledged[writer].store(batch + 1, SeqCst);
                    }
                });
                scope.spawn(move || {
                    while !writing.is_finished() {
                        check(writer);
                    }
                    writing.join().unwrap();
                    check(writer);
                });
            }
        });
    }
}

#[test]
fn bad_requests_are_refused_and_change_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let server = Server::start(dir.path());
    let is_refused = |error| matches!(error, ureq::Error::StatusCode(400..500));
    assert!(is_refused(server.text("/trades?sort=owner").unwrap_err()));
    assert!(is_refused(server.text("/trades?min_price=cheap").unwrap_err()));
    assert!(is_refused(server.post(r#"[{"id": 1}]"#.into()).unwrap_err()));
    assert_eq!(server.get::<Trade>(&format!("/trades?page={}", usize::MAX)), []);
    assert_eq!(server.get::<Total>("/totals"), []);
}
