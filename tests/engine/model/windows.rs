//! What windows, and the functions of a row's place, mean.

use std::cmp::Ordering;
use std::ops::Range;

use rayforce::DataType::{self, *};
use rayforce::{Expr, Over, Query, WindowFrame, dense_rank, ntile, rank, row_number};

use super::atom::{Atom, Fault};
use super::steps::{Output, Rows, SortBy, Trouble, exprs, order_by};
use super::term::Compute::Placed;
use super::term::{Group, Op, Term, measure, op};
use super::typing::{ATOM, DECIMAL, is_offset, keeps, real, takes};
use crate::random::Random;

/// Where a row stands in its partition.
#[derive(Clone)]
pub struct Place {
    pub at: usize,
    pub frame: Range<usize>,
    pub rank: usize,
    pub dense_rank: usize,
}

impl Place {
    /// Outside a window there is no order, so all rows tie.
    pub fn unordered(at: usize, len: usize) -> Place {
        Place { at, frame: 0..len, rank: 1, dense_rank: 1 }
    }
}

fn shifted(args: &[DataType]) -> Option<DataType> {
    keeps(args, &[ATOM, is_offset])
}

fn change(args: &[DataType]) -> Option<DataType> {
    let is_counted = |dtype: DataType| dtype.is_integer() || dtype.is_temporal();
    takes(args, &[is_counted], I64).or(real(args)).or(keeps(args, &[DECIMAL]))
}

#[rustfmt::skip]
pub static PLACED: &[Op] = &[
    op("row-number", |t| takes(t, &[], I64), |_| row_number(), Placed(|_, p| count(p.at + 1))),
    op("rank", |t| takes(t, &[], I64), |_| rank(), Placed(|_, p| count(p.rank))),
    op("dense-rank", |t| takes(t, &[], I64), |_| dense_rank(), Placed(|_, p| count(p.dense_rank))),
    op("ntile", |t| takes(t, &[is_offset], I64), |a| ntile(a.at(0)), Placed(tile)).adjusted(set_count::<1>),
    op("lag", shifted, |a| a.at(0).lag(a.at(1)), Placed(|g, p| Ok(value(g, p.at.checked_sub(setting(g))))))
        .adjusted(set_count::<0>),
    op("lead", shifted, |a| a.at(0).lead(a.at(1)), Placed(|g, p| Ok(value(g, Some(p.at + setting(g))))))
        .adjusted(set_count::<0>),
    op("nth", shifted, |a| a.at(0).nth(a.at(1)), Placed(|g, p| Ok(value(g, p.frame.clone().nth(setting(g) - 1)))))
        .adjusted(set_count::<1>),
    op("deltas", change, |a| a.at(0).deltas(), Placed(delta)),
    op("ratios", real, |a| a.at(0).ratios(),
        Placed(|g, p| with_previous(g, p, |x, previous| Ok(Atom::Float(x.float() / previous.float()))))),
    op("differ", |t| takes(t, &[ATOM], B8), |a| a.at(0).differ(), Placed(differs)),
];

/// The aggregates that have a running form, and those that have a moving one.
pub const RUNNING: &[&str] =
    &["sum", "float-sum", "prod", "float-prod", "avg", "decimal-avg", "min", "max", "last"];
pub const MOVING: &[&str] = &[
    "sum",
    "float-sum",
    "avg",
    "decimal-avg",
    "min",
    "max",
    "count-valid",
    "var_pop",
    "stddev_pop",
];

/// The builder's name for an aggregate of the last `rows` rows, or of all so far.
pub fn sliding(aggregate: &str, x: Expr, rows: Option<i64>) -> Expr {
    match (aggregate.trim_start_matches("float-").trim_start_matches("decimal-"), rows) {
        ("sum", None) => x.running_sum(),
        ("prod", None) => x.running_prod(),
        ("avg", None) => x.running_avg(),
        ("min", None) => x.running_min(),
        ("max", None) => x.running_max(),
        ("last", None) => x.fills(),
        ("sum", Some(rows)) => x.moving_sum(rows),
        ("avg", Some(rows)) => x.moving_avg(rows),
        ("min", Some(rows)) => x.moving_min(rows),
        ("max", Some(rows)) => x.moving_max(rows),
        ("count-valid", Some(rows)) => x.moving_count(rows),
        ("var_pop", Some(rows)) => x.moving_var(rows),
        ("stddev_pop", Some(rows)) => x.moving_stddev(rows),
        _ => panic!("`{aggregate}` does not slide"),
    }
}

type Outcome = Result<Atom, Fault>;

fn set_count<const LEAST: i128>(random: &mut Random, args: &mut [Term]) {
    let count = args.last_mut().unwrap();
    *count = Term::literal(count.dtype, Atom::Int(random.pick(&[LEAST, 1, 1, 2, 3, 7, 200])));
}

fn setting(group: &Group<'_>) -> usize {
    group.terms.last().unwrap().constant().int() as usize
}

fn count(n: usize) -> Outcome {
    Ok(Atom::Int(n as i128))
}

fn value(group: &Group<'_>, at: Option<usize>) -> Atom {
    at.and_then(|at| group.rows.get(at)).map_or(Atom::Null, |row| row[0].clone())
}

fn tile(group: &Group<'_>, place: &Place) -> Outcome {
    let (len, parts) = (group.rows.len(), setting(group));
    let end = |part: usize| part * (len / parts) + part.min(len % parts);
    count((1..=parts).find(|&part| place.at < end(part)).unwrap())
}

fn with_previous(
    group: &Group<'_>,
    place: &Place,
    combine: impl Fn(Atom, Atom) -> Outcome,
) -> Outcome {
    match [Some(place.at), place.at.checked_sub(1)].map(|at| value(group, at)) {
        [Atom::Failed, _] | [_, Atom::Failed] => Ok(Atom::Failed),
        [Atom::Null, _] | [_, Atom::Null] => Ok(Atom::Null),
        [x, previous] => combine(x, previous),
    }
}

fn delta(group: &Group<'_>, place: &Place) -> Outcome {
    with_previous(group, place, |x, previous| match x {
        Atom::Int(x) => Ok(Atom::Int(x - previous.int())),
        _ => Ok(Atom::Float(x.float() - previous.float())),
    })
}

fn differs(group: &Group<'_>, place: &Place) -> Outcome {
    Ok(match [Some(place.at), place.at.checked_sub(1)].map(|at| value(group, at)) {
        _ if place.at == 0 => Atom::bool(true),
        [Atom::Failed, _] | [_, Atom::Failed] => Atom::Failed,
        [x, previous] => Atom::bool(x.key() != previous.key()),
    })
}

#[derive(Clone, Debug)]
pub enum Frame {
    Rows([Option<i64>; 2]),
    /// Of constants.
    Range([Option<Term>; 2]),
}

#[derive(Clone, Debug)]
pub struct Window {
    pub partition: Vec<Term>,
    pub order: Vec<SortBy>,
    pub frame: Frame,
    pub outputs: Vec<Output>,
}

impl Window {
    pub fn build(&self, query: &Query) -> Query {
        let value = |term: &Option<Term>| term.as_ref().map(|t| t.constant().to_value(t.dtype));
        let frame = match &self.frame {
            Frame::Rows([start, end]) => WindowFrame::Rows(*start, *end),
            Frame::Range([start, end]) => WindowFrame::Range(value(start), value(end)),
        };
        let over = Over::new().partition(self.partition.iter().map(Term::build));
        query.window(
            over.order(self.order.iter().map(SortBy::build)).frame(frame),
            exprs(&self.outputs),
        )
    }

    pub fn apply(&self, input: &Rows, trouble: &mut Trouble) -> Rows {
        let mut result = input.clone();
        let positions = result.make_room(&self.outputs);
        let keys = input.values(self.order.iter().map(|by| &by.term), trouble);
        let all: Vec<usize> = (0..input.rows.len()).collect();
        let partitions = input.partitions(&all, &self.partition, trouble);
        if trouble.lost_a_row {
            return result;
        }
        for mut members in partitions {
            members.sort_by(|&a, &b| order_by(&self.order, &keys[a], &keys[b]));
            let places = self.places(&members.iter().map(|&at| &*keys[at]).collect::<Vec<_>>());
            let rows: Vec<&[Atom]> = members.iter().map(|&at| &*input.rows[at]).collect();
            for ((_, term), &position) in self.outputs.iter().zip(&positions) {
                let term = term.in_window(&rows, Some(&places), &mut trouble.raised);
                for (at, &member) in members.iter().enumerate() {
                    result.rows[member][position] = term.compute(rows[at], at, &mut trouble.raised);
                }
            }
        }
        result
    }

    /// Of the rows with these order keys.
    fn places(&self, keys: &[&[Atom]]) -> Vec<Place> {
        let (mut rank, mut dense_rank) = (0, 0);
        let place = |at: usize| {
            if at == 0 || order_by(&self.order, keys[at - 1], keys[at]).is_ne() {
                (rank, dense_rank) = (at + 1, dense_rank + 1);
            }
            let [start, end] = [0, 1].map(|side| {
                // Whether a row is before the frame's start, or its end.
                let is_before = [Ordering::is_lt, Ordering::is_le][side];
                let edge = match &self.frame {
                    Frame::Rows(offsets) => offsets[side].map(|offset| {
                        let edge = at as i128 + i128::from(offset) + side as i128;
                        edge.clamp(0, keys.len() as i128) as usize
                    }),
                    Frame::Range(offsets) => offsets[side].as_ref().map(|offset| {
                        keys.partition_point(|key| {
                            is_before(self.against(&key[0], &keys[at][0], offset))
                        })
                    }),
                };
                edge.unwrap_or(side * keys.len())
            });
            Place { at, frame: start..end.max(start), rank, dense_rank }
        };
        (0..keys.len()).map(place).collect()
    }

    /// Where `key` is in the order, compared with the point at `offset` after `own`.
    fn against(&self, key: &Atom, own: &Atom, offset: &Term) -> Ordering {
        let (by, dtype) = (&self.order[0], self.order[0].term.dtype);
        let sign = if by.descending { -1 } else { 1 };
        match (key, own) {
            (Atom::Int(key), Atom::Int(own)) => {
                let is_measured = offset.dtype.is_duration() || dtype.is_decimal();
                measure(&Atom::Int(sign * (key - own)), if is_measured { dtype } else { I64 })
                    .order(&measure(offset.constant(), offset.dtype))
            }
            (_, Atom::Float(own)) => {
                by.order(key, &Atom::Float(own + sign as f64 * offset.constant().float()))
            }
            _ => by.order(key, own),
        }
    }
}
