//! Tables large enough for several threads, with keys that call for each way to group and sort.

use rayforce::DataType::{self, *};

use super::atom::Atom;
use super::check::{Checker, main_settings};
use super::data::{self, Spread};
use super::generate::{group, named, steps};
use super::scalars::call;
use super::steps::{Heading, Rows, SortBy, Step};
use super::term::Term;
use crate::random::Random;

/// More than one piece of a partitioned group or a radix sort. On several threads, a group is
/// partitioned once a thread has met about 18,000 keys.
const ROWS: usize = 140_000;
/// Enough for every thread to take a part.
const PARALLEL_ROWS: usize = 34_000;

struct Keys {
    dtype: DataType,
    /// The key of a number below `count`.
    key: fn(i128) -> Atom,
    count: usize,
    has_nulls: bool,
}

fn keys(dtype: DataType, key: fn(i128) -> Atom, count: usize, has_nulls: bool) -> Keys {
    Keys { dtype, key, count, has_nulls }
}

fn dense(n: i128) -> Atom {
    Atom::Int(n - 7)
}

fn sparse(n: i128) -> Atom {
    Atom::Int((n as i64).wrapping_mul(0x2545_f491_4f6c_dd1d).into())
}

fn text(n: i128) -> Atom {
    Atom::text(format!("{}{n}", if n % 3 == 0 { "a key too long to be inline " } else { "" }))
}

fn float(n: i128) -> Atom {
    Atom::Float(if n == 0 { f64::NAN } else { (n - 7) as f64 / 8.0 })
}

fn column(
    random: &mut Random,
    heading: Heading,
    has_nulls: bool,
    draw: impl Fn(&mut Random) -> Atom,
) -> (Heading, Vec<Atom>) {
    let atom = |_| if has_nulls && random.one_in(50) { Atom::Null } else { draw(random) };
    (heading, (0..ROWS).map(atom).collect())
}

/// Groups and sorts by these keys. `listed` names an aggregate that needs all of a group's values.
fn check_keys(case: u64, keys: &[Keys], listed: Option<&str>) {
    let (random, mut columns) = (&mut super::random(case), Vec::new());
    for (keys, number) in keys.iter().zip(0..) {
        let heading = Heading::exact(format!("k{number}"), keys.dtype);
        let draw = |random: &mut Random| (keys.key)(random.below(keys.count) as i128);
        columns.push(column(random, heading, keys.has_nulls, draw));
    }
    let draw = |random: &mut Random| data::atom(random, I64, Spread::Ordinary);
    columns.push(column(random, Heading::exact("n", I64), true, draw));
    let input = Rows::from_columns(columns);

    let keys: Vec<Term> = (0..keys.len()).map(|at| input.headings[at].term(at)).collect();
    let n = input.column("n");
    let summaries = ["sum", "last"].into_iter().chain(listed).map(|name| call(name, [n.clone()]));
    let grouping = group(named("key", keys.clone()), named("out", summaries));
    let by = |term: &Term| SortBy {
        term: term.clone(),
        descending: random.one_in(2),
        nulls_first: None,
    };
    let sort = Step::Sort(keys.iter().map(by).collect());
    let some_rows = Step::Filter(call(">", [n, Term::literal(I64, Atom::Int(50))]));
    let take = random.pick(&[Step::Head(100), Step::Tail(100), Step::Slice(5_000, 10)]);

    let mut checker = Checker::default();
    for (label, steps) in [
        ("group", vec![grouping]),
        ("sort", vec![sort.clone()]),
        ("distinct", vec![some_rows.clone(), Step::Distinct(Some(keys))]),
        ("top", vec![some_rows, sort, take]),
    ] {
        checker.check(label, &input, &steps, main_settings());
    }
    checker.finish(100);
}

#[test]
fn narrow_keys() {
    check_keys(0, &[keys(I32, dense, 1_000, true)], None);
}

#[test]
fn sparse_keys() {
    check_keys(1, &[keys(I64, sparse, 5_000, true)], None);
}

#[test]
fn mostly_distinct_keys() {
    check_keys(2, &[keys(I64, sparse, 1_000_000, false)], None);
}

#[test]
fn text_keys() {
    check_keys(3, &[keys(Str, text, 60_000, true)], None);
}

#[test]
fn composite_keys() {
    check_keys(4, &[keys(Sym, text, 300, true), keys(F64, float, 30, true)], Some("med"));
}

#[test]
fn random_queries() {
    let (mut checker, random) = (Checker::default(), &mut super::random(5));
    for table in 0..6 {
        let types = [(); 4].map(|()| random.pick(&DataType::ATOMS));
        let input = data::rows(random, &types, PARALLEL_ROWS);
        for query in 0..5 {
            let label = format!("table {table}, query {query}");
            checker.check(&label, &input, &steps(random, &input, 2), main_settings());
        }
    }
    checker.finish(25);
}
