//! Where each slot of a plan is found in a query of its shape.

use std::sync::Arc;

use super::Inputs;
use super::shape::{List, Record, Shape};
use crate::data::{Frame, Value};

/// Where a binder met the values that it used, as their addresses within the query.
#[derive(Default)]
pub(crate) struct Origins {
    /// One for each of [`Inputs::params`].
    pub(super) params: Vec<usize>,
    /// Those that decided something about the plan itself, such as the length of a window.
    pub(super) decisive: Vec<usize>,
}

pub(super) fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

/// For each slot, a position in the list of its kind in a [`Shape`].
pub(crate) struct Slots {
    tables: Vec<usize>,
    graphs: Vec<usize>,
    indexes: Vec<usize>,
    params: Vec<usize>,
    functions: Vec<usize>,
    decisive: Vec<usize>,
    /// What the decisive values were.
    decided_by: Record,
}

fn positions<T, U>(
    wanted: &[U],
    list: &List<T>,
    same: impl Fn(&T, &U) -> bool,
) -> Option<Vec<usize>> {
    wanted.iter().map(|wanted| list.iter().position(|item| same(item, wanted))).collect()
}

fn picked<T: Clone>(positions: &[usize], list: &List<T>) -> Vec<T> {
    positions.iter().map(|&position| list[position].clone()).collect()
}

fn record_of(positions: &[usize], shape: &Shape) -> Option<Record> {
    let mut record = Record::default();
    positions.iter().try_for_each(|&at| record.value(shape.values[at])).map(|()| record)
}

impl Slots {
    /// `None` if the binder made an input of its own, so that the plan is for this query alone.
    pub(crate) fn locate(shape: &Shape, inputs: &Inputs, origins: &Origins) -> Option<Slots> {
        let values = |origins| positions(origins, &shape.values, |value, at| address(value) == *at);
        let decisive = values(&origins.decisive)?;
        Some(Slots {
            tables: positions(&inputs.tables, &shape.tables, Frame::is)?,
            graphs: positions(&inputs.graphs, &shape.graphs, Arc::ptr_eq)?,
            indexes: positions(&inputs.indexes, &shape.indexes, Arc::ptr_eq)?,
            params: values(&origins.params)?,
            functions: positions(&inputs.functions, &shape.functions, Arc::ptr_eq)?,
            decided_by: record_of(&decisive, shape)?,
            decisive,
        })
    }

    /// The inputs of another query of the same shape, unless a decisive value differs.
    pub(crate) fn fill(&self, shape: &Shape) -> Option<Inputs> {
        (record_of(&self.decisive, shape)?.0 == self.decided_by.0).then(|| Inputs {
            tables: picked(&self.tables, &shape.tables),
            graphs: picked(&self.graphs, &shape.graphs),
            indexes: picked(&self.indexes, &shape.indexes),
            params: picked(&self.params, &shape.values),
            functions: picked(&self.functions, &shape.functions),
        })
    }
}
