//! The norms of vectors, and their distances and products.

use rayforce_syntax::Measure;

use super::flow::Flow;
use super::stream::Rows;
use crate::data::{Column, DataType, Value};
use crate::kernel::Kernel;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, bail};
use crate::vector::distance::measure;
use crate::vector::{Probe, Vectors};

/// A vector that is null, or holds one, gives null.
pub(super) fn flow(
    ctx: &Context,
    kind: Measure,
    mut args: Vec<Flow>,
    guard: Option<&Flow>,
) -> Flow {
    args.sort_by_key(|arg| arg.as_constant().is_some());
    of_stored(ctx, kind, &args, guard).unwrap_or_else(|| {
        let kernel = Kernel::fallible(move |call, out| {
            for lane in call.live.iter() {
                match of_values(
                    kind,
                    &call.args[0].values[lane],
                    &call.args[call.args.len() - 1].values[lane],
                )? {
                    Some(value) => out.words_mut()[lane] = value,
                    None => out.valid.set(lane, false),
                }
            }
            Ok(())
        });
        Flow::guarded(kernel.costly(true).making_nulls(true), args, guard, DataType::F64)
    })
}

fn of_values(kind: Measure, a: &Value, b: &Value) -> Result<Option<f64>> {
    let Some((ours, theirs)) = Probe::of(a)?.zip(Probe::of(b)?) else { return Ok(None) };
    theirs.check_len(ours.len())?;
    Ok(Some(measure(kind, ours.numbers(a.dtype() == DataType::F32.list()), &theirs)))
}

/// Reads a sound column's vectors where they lie, if the other argument is one vector of their length.
fn of_stored(ctx: &Context, kind: Measure, args: &[Flow], guard: Option<&Flow>) -> Option<Flow> {
    let vectors = Vectors::new(ctx, args[0].origin()?).ok().filter(|vectors| vectors.len() > 0)?;
    let other = match args.get(1) {
        Some(other) => {
            Probe::of(other.as_constant()?).ok()?.filter(|other| other.len() == vectors.width())?
        }
        None => Probe::default(),
    };
    let rows = args[0].args.first().cloned().unwrap_or_else(|| Flow::row_number(vectors.len()));
    let kernel = Kernel::new(move |call, out| {
        let (rows, values, vectors, other) =
            (call.args[0].words::<u64>(), out.words_mut::<f64>(), &vectors, &other);
        vectorized!(for (value, &row) in values.iter_mut().zip(rows) {
            // The row under a null may be any number.
            *value = measure(kind, vectors.row((row as usize).min(vectors.len() - 1)), other);
        })
    });
    Some(Flow::guarded(kernel.costly(true), vec![rows], guard, DataType::F64))
}

/// A number for vectors, and a vector of numbers if either argument is a list of vectors.
pub(crate) fn of(ctx: &Context, kind: Measure, args: &[Value]) -> Result<Value> {
    let list = |value: &Value| match value {
        Value::Vector(rows)
            if !rows.dtype().is_atom()
                && rows
                    .iter()
                    .next()
                    .is_none_or(|first| first.is_null() || !first.dtype().is_atom()) =>
        {
            Some(rows.clone())
        }
        _ => None,
    };
    let lists: Vec<Option<Column>> = args.iter().map(list).collect();
    let Some(len) = lists.iter().flatten().map(Column::len).max() else {
        return of_values(kind, &args[0], &args[args.len() - 1]).map(Value::from);
    };
    if let Some(short) = lists.iter().flatten().find(|rows| rows.len() < len) {
        bail!(Length, "{} vectors cannot be paired with {len}", short.len());
    }
    args.iter()
        .zip(&lists)
        .filter(|(_, list)| list.is_none())
        .try_for_each(|(arg, _)| Probe::of(arg).map(drop))?;
    let constant = |arg: &Value| {
        Flow::constant(if arg.is_null() { Value::Null(DataType::F64.list()) } else { arg.clone() })
    };
    let flows =
        args.iter().zip(lists).map(|(arg, list)| list.map_or_else(|| constant(arg), Flow::column));
    Rows::all(len).column(ctx, &flow(ctx, kind, flows.collect(), None)).map(Value::Vector)
}
