//! What the as-of and window joins share: slots for their equal keys, and comparable times.

use std::cmp::Ordering;

use super::Run;
use super::flow::Flow;
use super::join::key_flows;
use super::join::slots::{Slots, as_key};
use super::stream::Stream;
use crate::data::DataType;
use crate::data::word::KeyMap;
use crate::kernel::exact::{Exact, are_alike};
use crate::kernel::lookup;
use crate::plan::ExprId;
use crate::runtime::Result;

/// Both sides are numbered from 0.
pub(super) struct Timeline {
    pub(super) left: Stream,
    pub(super) right: Stream,
    pub(super) left_slot: Flow,
    pub(super) right_slot: Flow,
    pub(super) slots: usize,
    pub(super) left_time: Flow,
    pub(super) right_time: Flow,
}

impl Timeline {
    /// The last key is the time.
    pub(super) fn new(
        run: &Run,
        left: Stream,
        right: Stream,
        keys: &[[ExprId; 2]],
    ) -> Result<Timeline> {
        let ctx = &run.ctx;
        let (left, right) = (left.renumbered(ctx)?, right.in_order(ctx)?.renumbered(ctx)?);
        let (mut ours, mut theirs) =
            (key_flows(run, &left, keys, 0)?, key_flows(run, &right, keys, 1)?);
        let [left_time, right_time] = [&mut ours, &mut theirs].map(|keys| {
            let time = keys.remove(keys.len() - 1);
            if matches!(time.dtype, DataType::B8 | DataType::Null) {
                time.cast(DataType::I64)
            } else {
                time
            }
        });
        let mut slots = Slots::new(ctx, &left.rows, &ours, right.rows.range.len(), &theirs)?;
        if slots.count > right.rows.range.len() {
            slots.occupy(ctx)?;
        }
        Ok(Timeline {
            left,
            right,
            left_slot: slots.probe,
            right_slot: slots.build,
            slots: slots.count,
            left_time,
            right_time,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rounding {
    Down,
    Up,
}

/// The order key of the nearest value of type `to` on one side of each time; null if there is none.
pub(super) fn time_key(time: &Flow, to: DataType, rounding: Rounding) -> Flow {
    let time = if matches!(time.dtype, DataType::B8 | DataType::Null) {
        time.cast(DataType::I64)
    } else {
        time.clone()
    };
    if are_alike(time.dtype, to) {
        return as_key(&time);
    }
    let kernel = lookup::converted(time.dtype, move |time| {
        nearest_key(time, to, rounding).map(|key| key as u64)
    });
    Flow::kernel(kernel, &[&time], DataType::I64)
}

fn nearest_key(time: Exact, to: DataType, rounding: Rounding) -> Option<i64> {
    let map = KeyMap::of(to);
    let guess = match (time, map) {
        (Exact::Integer(n), KeyMap::Float) => map.key((n as f64).to_bits()),
        (Exact::Float(x), KeyMap::Float) => map.key(x.to_bits()),
        (_, _) => {
            let zero = i128::from(map.key(0));
            time.floor_in(to).saturating_add(zero).clamp(i64::MIN.into(), i64::MAX.into()) as i64
        }
    };
    // NaN is above every number.
    match (Exact::new(to, map.word(guess)).compare(time).unwrap_or(Ordering::Less), rounding) {
        (Ordering::Greater, Rounding::Down) => guess.checked_sub(1),
        (Ordering::Less, Rounding::Up) => guess.checked_add(1),
        _ => Some(guess),
    }
}
