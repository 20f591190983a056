//! Tables large enough for several threads, with keys that call for each way to group, sort and
//! join.

use std::rc::Rc;

use rayforce::DataType::{self, *};
use rayforce::{JoinKind, WindowStart};

use super::atom::Atom;
use super::check::{Checker, main_settings};
use super::data::{self, Spread};
use super::generate::{group, named, steps};
use super::joins::{Join, Kind, Matching};
use super::other::{Other, Source};
use super::scalars::call;
use super::steps::{Heading, Rows, SortBy, Step};
use super::term::{Node, Term};
use super::windows::{Frame, Window};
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

/// A column for each key, then the numbers `n`.
fn table(random: &mut Random, keys: &[Keys], len: usize) -> Rows {
    let mut column = |heading, has_nulls, draw: &dyn Fn(&mut Random) -> Atom| {
        let atom = |_| if has_nulls && random.one_in(50) { Atom::Null } else { draw(random) };
        (heading, (0..len).map(atom).collect())
    };
    let mut columns = Vec::new();
    for (keys, number) in keys.iter().zip(0..) {
        let draw = |random: &mut Random| (keys.key)(random.below(keys.count) as i128);
        columns.push(column(
            Heading::exact(format!("k{number}"), keys.dtype),
            keys.has_nulls,
            &draw,
        ));
    }
    let draw = |random: &mut Random| data::atom(random, I64, Spread::Ordinary);
    columns.push(column(Heading::exact("n", I64), true, &draw));
    Rows::from_columns(columns)
}

/// Groups and sorts by these keys. `listed` names an aggregate that needs all of a group's values.
fn check_keys(case: u64, keys: &[Keys], listed: Option<&str>) {
    let random = &mut super::random(case);
    let input = table(random, keys, ROWS);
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
        let types = [(); 4].map(|()| random.pick(&super::typing::TYPES));
        let input = data::rows(random, &types, PARALLEL_ROWS);
        for query in 0..5 {
            let label = format!("table {table}, query {query}");
            checker.check(&label, &input, &steps(random, &input, 2), main_settings());
        }
    }
    checker.finish(25);
}

/// Two tables with these keys, and how to match them on all.
fn sides(case: u64, keys: &[Keys], lens: [usize; 2]) -> (Rows, Other, Matching) {
    let random = &mut super::random(case);
    let [left, right] = lens.map(|len| table(random, keys, len));
    let pairs = (0..keys.len()).map(|at| [&left, &right].map(|side| side.headings[at].term(at)));
    let matching = Matching { keys: pairs.collect(), condition: None };
    (left, Other::Source(Rc::new(Source::new(random, right))), matching)
}

/// Each kind of join, with either side the larger. Every third has a condition.
fn check_joins(case: u64, keys: &[Keys]) {
    use JoinKind::*;
    let (mut checker, mut number) = (Checker::default(), case);
    for lens in [[PARALLEL_ROWS, 2_000], [2_000, PARALLEL_ROWS]] {
        let (left, right, matching) = sides(case, keys, lens);
        let theirs = Heading::exact("n_right", I64).term(left.headings.len());
        let condition = call("<", [left.column("n"), theirs]);
        for kind in [Inner, Left, Full, Semi, Anti] {
            number += 1;
            let condition = number.is_multiple_of(3).then(|| condition.clone());
            let matching = Matching { condition, ..matching.clone() };
            let join = Join { kind: Kind::Equal(kind), matching, right: right.clone() };
            let settings = &main_settings()[2..];
            checker.check(
                &format!("{kind:?} {lens:?}"),
                &left,
                &[Step::Join(join.into())],
                settings,
            );
        }
    }
    checker.finish(100);
}

#[test]
fn joins_on_narrow_keys() {
    check_joins(6, &[keys(I32, dense, 6_000, true)]);
}

#[test]
fn joins_on_keys_that_fill_little_of_their_range() {
    check_joins(7, &[keys(I64, |n| Atom::Int(1_000_000 + n * 17), 9_000, false)]);
}

#[test]
fn joins_on_hashed_keys() {
    check_joins(8, &[keys(Str, text, 3_000, true), keys(I64, sparse, 3, false)]);
}

#[test]
fn joins_on_keys_of_which_one_rules_out_most_rows() {
    check_joins(12, &[keys(I32, dense, 9_000, true), keys(I64, sparse, 2, false)]);
}

#[test]
fn joins_on_many_wide_keys() {
    check_joins(9, &[3, 3, 3, 3, 4, 5, 5].map(|count| keys(I64, sparse, count, count == 4)));
}

#[test]
fn time_joins_in_several_stretches() {
    let keys = [keys(Sym, text, 300, true), keys(Timestamp, dense, 20_000, true)];
    let (left, right, matching) = sides(10, &keys, [PARALLEL_ROWS / 2, PARALLEL_ROWS]);
    let bounds =
        ["-", "+"].map(|sign| call(sign, [left.column("k1"), Term::literal(I64, Atom::Int(200))]));
    let outputs = named("out", ["sum", "min", "first"].map(|name| call(name, [left.column("n")])));
    let window = |start| Kind::Window { bounds: bounds.clone(), start, outputs: outputs.clone() };
    let mut checker = Checker::default();
    for kind in
        [Kind::Asof { inner: false }, window(WindowStart::Bound), window(WindowStart::Prevailing)]
    {
        let label = format!("{kind:?}");
        let join = Join { kind, matching: matching.clone(), right: right.clone() };
        checker.check(&label, &left, &[Step::Join(join.into())], &main_settings()[..3]);
    }
    checker.finish(100);
}

#[test]
fn windows_in_several_stretches() {
    let keys = [keys(I32, dense, 3_000, false), keys(F64, float, 30, true)];
    let input = table(&mut super::random(11), &keys, PARALLEL_ROWS);
    let [sum, last, median] = ["sum", "last", "med"].map(|name| call(name, [input.column("n")]));
    let moving =
        Term { dtype: I64, node: Node::Sliding(call("max", [input.column("n")]).into(), Some(3)) };
    let by = SortBy { term: input.column("k1"), descending: true, nulls_first: None };
    let near = [-1, 1].map(|offset| Some(Term::literal(I64, Atom::Int(offset))));
    let mut checker = Checker::default();
    for (order, frame, other) in [
        (None, Frame::Rows([None, Some(0)]), last),
        (None, Frame::Rows([None, None]), moving),
        (Some(by), Frame::Range(near), median),
    ] {
        let (label, outputs) = (format!("{frame:?}"), named("out", [sum.clone(), other]));
        let window = Window {
            partition: vec![input.column("k0")],
            order: Vec::from_iter(order),
            frame,
            outputs,
        };
        checker.check(&label, &input, &[Step::Window(window)], &main_settings()[..3]);
    }
    checker.finish(100);
}

#[test]
fn frames_that_move_steadily() {
    let input = table(
        &mut super::random(13),
        &[keys(I32, dense, 3, false), keys(F64, |n| float(n + 1), 30, false)],
        2_500,
    );
    let outputs = ["float-sum", "min", "var", "first"].map(|name| call(name, [input.column("k1")]));
    let outputs = named("out", outputs.into_iter().chain([call("avg", [input.column("n")])]));
    let mut checker = Checker::default();
    for offsets in [[-1, 0], [-40, 3], [5, 21], [-300, -200]] {
        let (partition, frame) = (vec![input.column("k0")], Frame::Rows(offsets.map(Some)));
        let window = Window { partition, order: Vec::new(), frame, outputs: outputs.clone() };
        checker.check(
            &format!("{offsets:?}"),
            &input,
            &[Step::Window(window)],
            &main_settings()[..1],
        );
    }
    checker.finish(100);
}
