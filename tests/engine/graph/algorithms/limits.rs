//! Empty graphs, bad arguments, and work that would never end.

use std::time::Duration;

use rayforce::Algorithm::*;
use rayforce::{Algorithm, CancelToken, ErrorKind, Options, Runtime, lit};

use super::{Case, answer};

#[test]
fn the_empty_graph_gives_no_rows() {
    let case = Case::new(0, Vec::new());
    for &algorithm in Algorithm::ALL {
        let required = algorithm.signature().required;
        let rows = case.try_run(algorithm, &vec![0; required]).map(|found| found.0.nrows());
        assert_eq!(rows, if required == 0 { Ok(0) } else { Err(ErrorKind::Range) });
    }
}

#[test]
fn bad_arguments_are_refused() {
    let case = Case::grid(3);
    let bad: [(Algorithm, &[i64]); 10] = [
        (Dfs, &[0, -1]),
        (RandomWalk, &[0, -1]),
        (ShortestPath, &[0, 1, -1]),
        (Dijkstra, &[0, 1, -1]),
        (KShortest, &[0, 1, 0]),
        (PageRank, &[0]),
        (PageRank, &[1, 2]),
        (Betweenness, &[-1]),
        (Closeness, &[-1]),
        (Louvain, &[0]),
    ];
    for (algorithm, args) in bad {
        let query = case.graph.algorithm(algorithm, args.iter().map(|&arg| lit(arg)));
        assert_eq!(answer(&query).err(), Some(ErrorKind::Domain), "{algorithm:?}");
    }
}

#[test]
fn negative_and_overflowing_weights_are_refused() {
    let runs: [(Algorithm, &[usize]); 5] = [
        (Dijkstra, &[0]),
        (Dijkstra, &[0, 2]),
        (AStar, &[0, 2, 0]),
        (KShortest, &[0, 2, 2]),
        (Louvain, &[]),
    ];
    for (weight, kind) in [(-1.0, ErrorKind::Domain), (f64::MAX, ErrorKind::Overflow)] {
        let case = Case::new(3, vec![(0, 1, weight), (1, 2, weight)]);
        for (algorithm, args) in runs {
            assert_eq!(case.try_run(algorithm, args).err(), Some(kind), "{algorithm:?}");
        }
    }
}

#[test]
fn endless_work_is_cancelled_or_meets_the_memory_limit() {
    let ring = Case::new(2, vec![(0, 1, 1.0), (1, 0, 1.0)]);
    let walk = ring.graph.algorithm(RandomWalk, [0, i64::MAX].map(lit));
    let paths = Case::grid(30).graph.algorithm(KShortest, [0, 899, i64::MAX].map(lit));
    let small = Runtime::builder().memory_limit(8 << 20).build().unwrap();
    for query in [&walk, &paths] {
        let error = query.run_with(&Options::new().runtime(&small)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Memory);
    }
    for query in [walk, paths, ring.graph.algorithm(PageRank, [lit(i64::MAX)])] {
        let token = CancelToken::new();
        let options = Options::new().cancel_on(&token);
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(20));
            token.cancel();
        });
        assert_eq!(query.run_with(&options).unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
