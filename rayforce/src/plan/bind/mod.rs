//! Resolves names and checks types, turning a relation into a plan.

mod scope;
mod select;
mod typing;

use hashbrown::HashMap;

use super::{ColumnId, ExprId, Inputs, NodeId, Op, Plan, Relation, Step, unknown_column};
use crate::data::{ColumnType, DataType, Frame, Sym};
use crate::runtime::{Result, bail};

pub(crate) fn bind(relation: &Relation) -> Result<(Plan, Inputs)> {
    let mut binder = Binder::default();
    let Rows { node, names } = binder.relation(relation)?;
    (binder.plan.root, binder.plan.result) = (node, names);
    Ok((binder.plan, binder.inputs))
}

#[derive(Default)]
struct Binder {
    plan: Plan,
    inputs: Inputs,
    /// By identity, so that a relation that is used twice is one node.
    bound: HashMap<usize, Rows>,
}

/// A node, and those of its columns that have names.
#[derive(Clone)]
struct Rows {
    node: NodeId,
    names: Vec<(Sym, ColumnId)>,
}

impl Rows {
    fn find(&self, name: &str) -> Option<ColumnId> {
        self.names.iter().find(|(known, _)| known == name).map(|(_, column)| *column)
    }

    fn column(&self, name: &str) -> Result<ColumnId> {
        self.find(name).ok_or_else(|| unknown_column(name, self.names.iter().map(|(name, _)| name)))
    }
}

impl Binder {
    /// Works from a stack, since a chain of steps may be long.
    fn relation(&mut self, root: &Relation) -> Result<Rows> {
        let (mut waiting, mut done) = (vec![(root, false)], Vec::new());
        while let Some((relation, has_inputs)) = waiting.pop() {
            if let Some(rows) = self.bound.get(&relation.identity()) {
                done.push(rows.clone());
            } else if has_inputs {
                let inputs = done.split_off(done.len() - relation.inputs().len());
                let rows = self.step(relation.step(), inputs)?;
                // A scan costs nothing to repeat, and unshared it can take each reader's filters.
                if !relation.inputs().is_empty() {
                    self.bound.insert(relation.identity(), rows.clone());
                }
                done.push(rows);
            } else {
                waiting.push((relation, true));
                waiting.extend(relation.inputs().iter().rev().map(|input| (input, false)));
            }
        }
        Ok(done.remove(0))
    }

    fn step(&mut self, step: &Step, mut inputs: Vec<Rows>) -> Result<Rows> {
        match step {
            Step::Invalid(error) => Err(error.clone()),
            Step::Scan(frame) => Ok(self.scan(frame)),
            Step::Select(select) => self.select(inputs.remove(0), select),
            Step::Distinct(names) => self.distinct(inputs.remove(0), names),
            Step::Ungroup => {
                let rows = inputs.remove(0);
                let is_list =
                    |column: &ColumnId| matches!(self.plan[*column].ty.dtype, DataType::List(_));
                let lists: Vec<ColumnId> =
                    rows.names.iter().map(|(_, column)| *column).filter(is_list).collect();
                Ok(self.ungroup(rows, &lists))
            }
        }
    }

    fn push(&mut self, rows: &mut Rows, op: Op) {
        rows.node = self.plan.add_node(op, vec![rows.node]);
    }

    fn scan(&mut self, frame: &Frame) -> Rows {
        let fields = frame.fields().iter();
        let names: Vec<_> = fields
            .map(|field| (field.name.clone(), self.plan.add_column(field.name.clone(), field.ty)))
            .collect();
        let columns = names.iter().map(|(_, column)| *column).zip(0..).collect();
        self.inputs.tables.push(frame.clone());
        let scan = Op::Scan { table: self.inputs.tables.len() - 1, columns };
        Rows { node: self.plan.add_node(scan, Vec::new()), names }
    }

    fn distinct(&mut self, mut rows: Rows, names: &[Sym]) -> Result<Rows> {
        let all: Vec<Sym> = rows.names.iter().map(|(name, _)| name.clone()).collect();
        let names = if names.is_empty() { &all } else { names };
        let keys = names.iter().map(|name| {
            let key = self.plan.column_expr(rows.column(name)?);
            self.key(key)
        });
        let op = Op::Distinct(keys.collect::<Result<_>>()?);
        self.push(&mut rows, op);
        Ok(rows)
    }

    /// Checks that rows can be grouped or sorted by this.
    fn key(&self, expr: ExprId) -> Result<ExprId> {
        match self.plan[expr].ty.dtype {
            dtype @ (DataType::Any | DataType::List(_)) => bail!(Type, "`{dtype}` cannot be a key"),
            _ => Ok(expr),
        }
    }

    fn ungroup(&mut self, mut rows: Rows, lists: &[ColumnId]) -> Rows {
        let mut definitions = Vec::new();
        for (name, column) in rows.names.iter_mut().filter(|(_, column)| lists.contains(column)) {
            let list = self.plan[*column].ty;
            if let DataType::List(&dtype) = list.dtype {
                let ty = ColumnType {
                    dtype,
                    nullable: list.nullable_items,
                    nullable_items: !dtype.is_atom(),
                };
                let list = self.plan.column_expr(*column);
                *column = self.plan.add_column(name.clone(), ty);
                definitions.push((*column, list));
            }
        }
        if !definitions.is_empty() {
            self.push(&mut rows, Op::Ungroup(definitions));
        }
        rows
    }
}
