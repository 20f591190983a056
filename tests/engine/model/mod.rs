//! Compares the engine with a plain model that computes a row at a time.
//!
//! A builtin is one entry in `scalars`, `aggregates` or `windows`, from which every test here draws.
//! A kind of step is a variant of `steps::Step` and an arm of `Generator::any_step`. `MODEL_SEED=n`
//! runs the tests on other cases.

mod aggregates;
mod atom;
mod calendar;
mod changes;
mod check;
mod data;
mod decimals;
mod generate;
mod joins;
mod large;
mod other;
mod patterns;
mod relations;
mod scalars;
mod steps;
mod term;
mod typing;
mod windows;

use rayforce::DataType;

use self::check::{Checker, SETTINGS, main_settings};
use self::generate::{AGGREGATES, COLLECTIONS, Generator, Leaves, SCALARS, group, named, output};
use self::steps::{Rows, Step};
use self::term::Term;
use crate::random::Random;

fn random(case: u64) -> Random {
    let seed: u64 = std::env::var("MODEL_SEED").map_or(0, |seed| seed.parse().unwrap());
    Random::new(seed << 32 | case)
}

/// Mostly short. Some end just around a word of a mask, or a morsel.
fn random_rows(random: &mut Random) -> Rows {
    let len = match random.below(30) {
        0 => random.pick(&[1023, 1024, 1025, 2500]),
        1..=4 => random.pick(&[0, 1, 63, 64, 65, 200]),
        _ => 2 + random.below(30),
    };
    let types: Vec<DataType> =
        (0..2 + random.below(7)).map(|_| random.pick(&typing::TYPES)).collect();
    data::rows(random, &types, len)
}

/// One failing row would hide the values of all others, so the two kinds are checked apart.
fn check_term(checker: &mut Checker, label: &str, input: Rows, term: Term, all_settings: bool) {
    let is_sound = |row: &Vec<_>| {
        let mut raised = Vec::new();
        term.compute(row, 0, &mut raised);
        raised.is_empty()
    };
    let (sound, failing): (Vec<_>, Vec<_>) = input.rows.into_iter().partition(is_sound);
    let steps = [Step::Select(named("out", [input.headings[0].term(0), term]))];
    for rows in std::iter::once(sound).chain(failing.into_iter().take(2).map(|row| vec![row])) {
        let settings = if all_settings { &SETTINGS } else { &main_settings()[2..] };
        checker.check(label, &Rows { headings: input.headings.clone(), rows }, &steps, settings);
    }
}

#[test]
fn each_scalar_on_each_signature() {
    const LEAST_CASES: usize = 40;
    let (mut checker, mut random) = (Checker::default(), random(0));
    for (op, signatures) in SCALARS.iter() {
        for (types, result) in signatures.iter().cycle().take(signatures.len().max(LEAST_CASES)) {
            let input = data::rows(&mut random, types, 40);
            let mut generator = Generator::new(&mut random, &input.headings);
            let args = input.headings.iter().enumerate().map(|(position, heading)| match generator
                .random
                .one_in(4)
            {
                true => generator.constant(heading.dtype),
                false => heading.term(position),
            });
            let args = args.collect();
            let term = generator.call(op, *result, args);
            check_term(&mut checker, op.name, input, term, false);
        }
    }
    checker.finish(60);
}

#[test]
fn each_aggregate_on_each_signature() {
    const LEAST_CASES: usize = 40;
    let (mut checker, mut random) = (Checker::default(), random(1));
    for (op, signatures) in AGGREGATES.iter().chain(COLLECTIONS.iter()) {
        for (types, result) in signatures.iter().cycle().take(signatures.len().max(LEAST_CASES)) {
            let types = [&types[..], &[random.pick(&typing::TYPES)]].concat();
            let len = random.pick(&[0, 1, 2, 5, 20, 20, 70, 70, 1100]);
            let input = data::rows(&mut random, &types, len);
            let mut args: Vec<Term> =
                input.headings.iter().zip(0..).map(|(h, at)| h.term(at)).collect();
            let key = args.pop();
            let term = Generator::new(&mut random, &input.headings).call(op, *result, args);
            let whole = match result.is_atom() {
                true => Step::Summarize(named("out", [term.clone()])),
                false => Step::Spread(output("out".into(), term.clone())),
            };
            for step in [whole, group(named("key", key), named("out", [term]))] {
                checker.check(op.name, &input, &[step], &main_settings()[2..]);
            }
        }
    }
    checker.finish(75);
}

#[test]
fn nested_expressions() {
    let mut checker = Checker::default();
    for case in 0..1200 {
        let mut random = random(case);
        let (input, dtype) = (random_rows(&mut random), random.pick(&typing::TYPES));
        let term = Generator::new(&mut random, &input.headings).term(dtype, 4, Leaves::Columns);
        check_term(&mut checker, &format!("case {case}"), input, term, true);
    }
    checker.finish(50);
}

#[test]
fn queries_of_several_steps() {
    let mut checker = Checker::default();
    for case in 0..2000 {
        let mut random = random(case);
        let input = random_rows(&mut random);
        let steps = generate::steps(&mut random, &input, 5);
        checker.check(&format!("case {case}"), &input, &steps, &SETTINGS);
    }
    checker.finish(40);
}
