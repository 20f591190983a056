//! A seeded walk. Each edge out of a node is equally likely, whatever its weight.

use super::Topology;
use super::columns::{copied, integers, tabulated, wide_integers};
use super::pace::Pace;
use crate::data::Column;
use crate::runtime::{Context, Result};

pub(super) fn run(
    ctx: &Context,
    graph: &Topology,
    start: u32,
    steps: usize,
    seed: u64,
) -> Result<Vec<Column>> {
    let (mut random, mut pace) = (fastrand::Rng::with_seed(seed), Pace::new(ctx));
    // A dead end may come long before the last step, so the walk is not sized ahead.
    let (mut walk, mut node) = (vec![start], start);
    while walk.len() <= steps {
        let choices = graph.forward.neighbours(node);
        if choices.is_empty() {
            break;
        }
        node = choices[random.u32(..choices.len() as u32) as usize];
        walk.push(node);
        pace.step_holding(0, walk.len() * size_of::<(u32, u32, i64)>())?;
    }
    let steps = tabulated(ctx, walk.len(), |step| step as i64)?;
    Ok(vec![wide_integers(steps), integers(copied(ctx, &walk)?)])
}
