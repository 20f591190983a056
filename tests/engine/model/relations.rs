//! Joins, windows, subqueries and changes, alone and among other steps.

use std::rc::Rc;

use rayforce::DataType;
use rayforce::JoinKind::{Anti, Inner, Semi};

use super::check::{Checker, SETTINGS, main_settings};
use super::generate::{AGGREGATES, Chain, Generator, Leaves, PLACED, named};
use super::joins::{Join, Kind, Matching};
use super::other::{Other, Source};
use super::scalars::call;
use super::steps::{Rows, Step};
use super::windows::Window;
use super::{data, random, random_rows, typing};

/// Checks chains in which `make` gives one step, with others around it.
fn check_among_steps(
    seed: u64,
    cases: u64,
    make: impl Fn(&mut Generator<'_>, &str, &Rows) -> Option<Step>,
) {
    let mut checker = Checker::default();
    for case in 0..cases {
        let random = &mut random(seed << 16 | case);
        let mut input = random_rows(random);
        // The model's frames and subqueries take quadratic time.
        input.rows.truncate(if case % 8 == 0 { 1_100 } else { 200 });
        let (before, after) = (random.pick(&[0, 0, 1]), random.pick(&[0, 1, 1, 2]));
        let mut chain = Chain::new(random, &input);
        (0..before).for_each(|_| chain.push_any());
        chain.push(&make);
        (0..after).for_each(|_| chain.push_any());
        checker.check(&format!("case {case}"), &input, &chain.steps, &SETTINGS);
    }
    checker.finish(50);
}

#[test]
fn equi_joins() {
    check_among_steps(1, 600, |generator, _, input| Some(generator.any_equi_join(input)));
}

#[test]
fn inequalities_among_many_equal_keys() {
    let (mut checker, random) = (Checker::default(), &mut random(10 << 16));
    let pairs = typing::TYPES.into_iter().flat_map(|a| typing::TYPES.map(|b| [a, b]));
    for types in pairs.filter(|types| typing::compare(types).is_some()) {
        let [left, right] = types.map(|dtype| data::rows(random, &[dtype, DataType::B8], 170));
        let key = [&left, &right].map(|side| side.column("c1"));
        let mut matching = Matching { keys: random.pick(&[vec![], vec![key]]), condition: None };
        let both = matching.headings(&left.headings, &right.headings);
        let operands = random.pick(&[[0, 2], [2, 0]]).map(|at| both[at].term(at));
        matching.condition = Some(call(random.pick(&["<", "<=", ">", ">=", "!="]), operands));
        let right = Other::Source(Rc::new(Source::new(random, right)));
        let join = Join { kind: Kind::Equal(random.pick(&[Semi, Anti])), matching, right };
        checker.check(&format!("{types:?}"), &left, &[Step::Join(join.into())], main_settings());
    }
    checker.finish(50);
}

#[test]
fn time_joins() {
    check_among_steps(2, 400, |generator, prefix, input| generator.time_join(prefix, input));
}

#[test]
fn windows() {
    check_among_steps(3, 300, |generator, prefix, _| Some(generator.window(prefix)));
}

#[test]
fn updates() {
    check_among_steps(4, 300, |generator, prefix, _| Some(generator.update(prefix)));
}

#[test]
fn unions_inserts_and_upserts() {
    check_among_steps(5, 300, |generator, _, input| Some(generator.merge(input)));
}

#[test]
fn pivots() {
    check_among_steps(6, 150, |generator, _, _| generator.pivot());
}

#[test]
fn subqueries_and_running_functions() {
    check_among_steps(7, 500, |generator, prefix, input| {
        Some(generator.step(prefix, input.rows.len()))
    });
}

#[test]
fn a_scalar_subquery_of_several_rows_fails() {
    let random = &mut random(0);
    let two = data::rows(random, &[DataType::I64], 2);
    let query = data::table(random, &two).query();
    let error = query.filter(rayforce::col("c0").eq(query.scalar())).run().unwrap_err();
    assert_eq!(error.kind(), rayforce::ErrorKind::Length);
}

#[test]
fn trees_of_inner_joins() {
    let mut checker = Checker::default();
    for case in 0..120 {
        let random = &mut random(8 << 16 | case);
        let lens = [(); 6].map(|()| random.pick(&[4, 5, 30, 31, 200, 201, 1_300]));
        let types = [DataType::I64, DataType::Sym, random.pick(&typing::TYPES)];
        let input = data::rows(random, &types, lens[0]);
        let mut chain = Chain::new(random, &input);
        for &len in &lens[1..4 + case as usize % 3] {
            chain.push(|generator, _, input| Some(generator.equi_join(input, Inner, len)));
            if chain.random.one_in(3) {
                chain.push(|generator, _, _| {
                    Some(Step::Filter(generator.condition(Leaves::Columns)))
                });
            }
        }
        match case % 4 {
            0 => {}
            1 => chain.push(|generator, prefix, _| Some(generator.window(prefix))),
            _ => (0..2).for_each(|_| {
                chain.push(|generator, prefix, input| {
                    Some(generator.step(prefix, input.rows.len()))
                });
            }),
        }
        checker.check(&format!("case {case}"), &input, &chain.steps, &SETTINGS);
    }
    checker.finish(50);
}

#[test]
fn each_window_function_on_each_signature() {
    const LEAST_CASES: usize = 40;
    let (mut checker, random) = (Checker::default(), &mut random(9 << 16));
    for (op, signatures) in AGGREGATES.iter().chain(PLACED.iter()) {
        for (types, result) in signatures.iter().cycle().take(signatures.len().max(LEAST_CASES)) {
            let all_types = [&types[..], &[DataType::B8, random.pick(&typing::TYPES)]].concat();
            let len = random.pick(&[0, 1, 2, 5, 20, 20, 20, 70]);
            let input = data::rows(random, &all_types, len);
            let args: Vec<_> = (0..types.len()).map(|at| input.headings[at].term(at)).collect();
            let mut chain = Chain::new(random, &input);
            chain.push(|generator, prefix, _| {
                let outputs = named(prefix, [generator.call(op, *result, args.clone())]);
                Some(Step::Window(Window { outputs, ..generator.over() }))
            });
            checker.check(op.name, &input, &chain.steps, &main_settings()[2..]);
        }
    }
    checker.finish(70);
}
