//! Each algorithm against a plain twin or a verifier.

mod limits;
mod measures;
mod paths;
mod searches;

use std::collections::{BTreeSet, VecDeque};
use std::sync::LazyLock;

use rayforce::{Algorithm, Column, ErrorKind, Graph, Options, Query, Runtime, Table, Value, lit};

type Edge = (usize, usize, f64);

/// A graph, beside the plain lists that the twins read.
struct Case {
    graph: Graph,
    edges: Vec<Edge>,
    /// For each node, by target.
    outgoing: Vec<Vec<(usize, f64)>>,
}

impl Case {
    fn new(len: usize, edges: Vec<Edge>) -> Case {
        Case::with_estimates(&vec![0.0; len], edges)
    }

    /// The nodes have a column `rest`.
    fn with_estimates(rest: &[f64], edges: Vec<Edge>) -> Case {
        let ends = |end: fn(&Edge) -> usize| {
            Column::from(Vec::from_iter(edges.iter().map(|edge| end(edge) as i64)))
        };
        let weights = Column::from(Vec::from_iter(edges.iter().map(|edge| edge.2)));
        let table = [("a", ends(|edge| edge.0)), ("b", ends(|edge| edge.1)), ("w", weights)];
        let ids = Column::from(Vec::from_iter(0..rest.len() as i64));
        let nodes = Table::from_columns([("id", ids), ("rest", rest.to_vec().into())]).unwrap();
        let builder = Graph::builder(&Table::from_columns(table).unwrap(), "a", "b");
        let mut outgoing = vec![Vec::new(); rest.len()];
        edges.iter().for_each(|&(from, to, weight)| outgoing[from].push((to, weight)));
        outgoing.iter_mut().for_each(|row| row.sort_by_key(|edge| edge.0));
        Case { graph: builder.weight("w").nodes(&nodes, "id").build().unwrap(), edges, outgoing }
    }

    /// With hubs, self-loops, parallel edges, dead ends, zero weights, ties and separate components.
    fn random(seed: u64, len: usize, edge_count: usize) -> Case {
        let mut random = fastrand::Rng::with_seed(seed);
        let edges = (0..edge_count).map(|_| {
            let (first, size) = match random.u8(..10) {
                0 => (len - len.div_ceil(5), len.div_ceil(5)),
                _ => (0, (len * 3).div_ceil(4)),
            };
            let mut node = || (first + (random.f64().powi(2) * size as f64) as usize) * 7919 % len;
            (node(), node(), f64::from(random.u8(..12)) / 4.0)
        });
        Case::new(len, edges.collect())
    }

    fn small() -> impl Iterator<Item = Case> {
        (0..40).map(|seed| {
            let len = 1 + seed as usize * 7 % 23;
            Case::random(seed, len, len * (seed as usize % 5))
        })
    }

    /// The last two are large enough for threads, and the very last is sparse.
    fn all() -> impl Iterator<Item = &'static Case> {
        static ALL: LazyLock<Vec<Case>> = LazyLock::new(|| {
            let large = [Case::random(1, 9_000, 200_000), Case::random(2, 40_000, 50_000)];
            Case::small().chain([Case::grid(30)]).chain(large).collect()
        });
        ALL.iter()
    }

    fn grid(side: usize) -> Case {
        let mut random = fastrand::Rng::with_seed(3);
        let across = (0..side * side).filter(|node| node % side > 0).map(|node| (node - 1, node));
        let down = (side..side * side).map(|node| (node - side, node));
        let edges = across.chain(down).map(|(a, b)| (a, b, f64::from(random.u8(1..9))));
        Case::new(side * side, edges.collect())
    }

    fn len(&self) -> usize {
        self.outgoing.len()
    }

    /// Some starts, each with a goal.
    fn pairs(&self) -> Vec<(usize, usize)> {
        let count = if self.len() > 100 { 2 } else { 4 };
        (0..count).map(|at| (at * 7919 % self.len(), (at * at + 5) * 7919 % self.len())).collect()
    }

    fn directed(&self) -> Vec<BTreeSet<usize>> {
        self.outgoing.iter().map(|row| row.iter().map(|edge| edge.0).collect()).collect()
    }

    fn undirected(&self) -> Vec<BTreeSet<usize>> {
        let mut rows = vec![BTreeSet::new(); self.len()];
        for &(from, to, _) in self.edges.iter().filter(|edge| edge.0 != edge.1) {
            rows[from].insert(to);
            rows[to].insert(from);
        }
        rows
    }

    fn lightest(&self, from: usize, to: usize) -> Option<f64> {
        self.outgoing[from].iter().filter(|edge| edge.0 == to).map(|edge| edge.1).reduce(f64::min)
    }

    fn try_run(&self, algorithm: Algorithm, args: &[usize]) -> Result<Answer, ErrorKind> {
        answer(&self.graph.algorithm(algorithm, args.iter().map(|&arg| lit(arg as i64))))
    }

    fn run(&self, algorithm: Algorithm, args: &[usize]) -> Answer {
        self.try_run(algorithm, args).unwrap()
    }
}

struct Answer(Table);

impl Answer {
    fn floats(&self, name: &str) -> Vec<f64> {
        self.0.column(name).unwrap().as_slice::<f64>().unwrap().to_vec()
    }

    /// A null is `usize::MAX`.
    fn counts(&self, name: &str) -> Vec<usize> {
        let count = |value: Value| value.as_i64().unwrap_or(-1) as usize;
        self.0.column(name).unwrap().iter().map(count).collect()
    }
}

/// It must be the same on one thread as on two.
fn answer(query: &Query) -> Result<Answer, ErrorKind> {
    static RUNTIMES: LazyLock<[Runtime; 2]> = LazyLock::new(|| {
        [2, 1].map(|threads| Runtime::builder().threads(threads).build().unwrap())
    });
    let [two, one] = RUNTIMES.each_ref().map(|runtime| {
        query.run_with(&Options::new().runtime(runtime)).map(Answer).map_err(|error| error.kind())
    });
    assert_eq!(two.as_ref().err(), one.as_ref().err());
    let (two, one) = (two?, one?);
    for field in query.fields().unwrap() {
        match &*field.name {
            name @ "_centrality" => assert_close(&two.floats(name), &one.floats(name)),
            name => assert!(two.0.column(name).unwrap() == one.0.column(name).unwrap(), "{name}"),
        }
    }
    Ok(two)
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (row, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= 1e-9 * expected.abs(),
            "{row}: {found}, not {expected}"
        );
    }
}

fn depths(rows: &[BTreeSet<usize>], start: usize) -> Vec<Option<usize>> {
    let (mut depths, mut queue) = (vec![None; rows.len()], VecDeque::from([(start, 0)]));
    while let Some((node, depth)) = queue.pop_front() {
        if depths[node].is_none() {
            depths[node] = Some(depth);
            queue.extend(rows[node].iter().map(|&next| (next, depth + 1)));
        }
    }
    depths
}
