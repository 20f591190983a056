//! Resolves names and checks types, turning a relation into a plan.

mod change;
mod graph;
mod join;
mod nearest;
mod pivot;
mod scope;
mod select;
mod subquery;
mod typing;
mod window;

use std::cell::RefCell;

use hashbrown::{HashMap, HashSet};

use super::slots::{Origins, address};
use super::{ColumnId, ExprId, Inputs, NodeId, Op, Plan, Relation, Step, unknown_column};
use crate::data::{ColumnType, DataType, Field, Frame, Sym, Value};
use crate::graph::Nodes;
use crate::runtime::{Result, bail};

/// `run` computes a relation whose values decide the plan's columns, as a pivot's do.
pub(crate) fn bind(
    relation: &Relation,
    run: &dyn Fn(&Relation) -> Result<Frame>,
) -> Result<(Plan, Inputs, Origins)> {
    let mut binder = Binder {
        run,
        plan: Plan::default(),
        inputs: Inputs::default(),
        origins: RefCell::default(),
        bound: HashMap::new(),
        qualified: HashSet::new(),
        keys: HashMap::new(),
    };
    let Rows { node, names, .. } = binder.relation(relation)?;
    (binder.plan.root, binder.plan.result) = (node, names);
    Ok((binder.plan, binder.inputs, binder.origins.into_inner()))
}

struct Binder<'b> {
    run: &'b dyn Fn(&Relation) -> Result<Frame>,
    plan: Plan,
    inputs: Inputs,
    origins: RefCell<Origins>,
    /// By identity, so that a relation that is used twice is one node.
    bound: HashMap<usize, Rows>,
    /// Every `alias.column`. A column's own name may have a dot too.
    qualified: HashSet<Sym>,
    /// For a column of keys that came from a graph: its nodes, and the column of their numbers.
    keys: HashMap<ColumnId, (Nodes, ColumnId)>,
}

type Names = Vec<(Sym, ColumnId)>;

/// A node, and those of its columns that have names.
#[derive(Clone)]
struct Rows {
    node: NodeId,
    /// The columns that come out.
    names: Names,
    /// Further names that later steps may use: `alias.column`, and a join's right keys.
    extra: Names,
}

impl Rows {
    fn new(node: NodeId, names: Names) -> Rows {
        Rows { node, names, extra: Names::new() }
    }

    fn find(&self, name: &str) -> Option<ColumnId> {
        self.names
            .iter()
            .chain(&self.extra)
            .find(|(known, _)| known == name)
            .map(|(_, column)| *column)
    }

    /// Replaces a column in place, or appends it.
    fn set(&mut self, name: Sym, column: ColumnId) {
        match self.names.iter_mut().find(|(known, _)| *known == name) {
            Some(named) => named.1 = column,
            None => self.names.push((name, column)),
        }
    }

    fn column(&self, name: &str) -> Result<ColumnId> {
        self.find(name).ok_or_else(|| unknown_column(name, self.names.iter().map(|(name, _)| name)))
    }
}

impl Binder<'_> {
    /// Works from a stack, since a chain of steps may be long.
    fn relation(&mut self, root: &Relation) -> Result<Rows> {
        let (mut waiting, mut done) = (vec![(root, false)], Vec::new());
        while let Some((relation, has_inputs)) = waiting.pop() {
            if let Some(rows) = self.bound.get(&relation.identity()) {
                done.push(rows.clone());
            } else if let Step::Pivot { fills_with_zero } = relation.step() {
                let rows = self.pivot(&relation.inputs()[0], *fills_with_zero)?;
                self.bound.insert(relation.identity(), rows.clone());
                done.push(rows);
            } else if has_inputs {
                let inputs = done.split_off(done.len() - relation.inputs().len());
                let rows = self.step(relation.step(), inputs)?;
                // A scan costs nothing to repeat, and unshared it can take each reader's filters.
                if !matches!(relation.step(), Step::Scan(_)) {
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

    fn step(&mut self, step: &Step, inputs: Vec<Rows>) -> Result<Rows> {
        let mut inputs = inputs.into_iter();
        let mut input = || inputs.next().expect("a step is made with its inputs");
        match step {
            Step::Invalid(error) => Err(error.clone()),
            Step::Scan(frame) => Ok(self.scan(frame)),
            Step::Select(select) => self.select(input(), select),
            Step::Distinct(names) => self.distinct(input(), names),
            Step::Ungroup => {
                let rows = input();
                let is_list =
                    |column: &ColumnId| matches!(self.plan[*column].ty.dtype, DataType::List(_));
                let lists: Vec<ColumnId> =
                    rows.names.iter().map(|(_, column)| *column).filter(is_list).collect();
                Ok(self.ungroup(rows, &lists))
            }
            Step::Alias(alias) => Ok(self.aliased(input(), alias)),
            Step::Join(join) => self.join(input(), input(), join),
            Step::AsofJoin { keys, inner } => self.asof_join(input(), input(), keys, *inner),
            Step::WindowJoin(join) => self.window_join(input(), input(), join),
            Step::Union { by_name } => self.union(input(), input(), *by_name),
            Step::Upsert(keys) => self.upsert(input(), input(), keys),
            Step::Window(window) => self.window(input(), window),
            Step::Update(update) => self.update(input(), update),
            Step::Delete(filters) => self.delete(input(), filters),
            Step::Numbered(index) => Ok(self.numbered(input(), index)),
            Step::Nearest(nearest) => self.nearest(input(), nearest),
            Step::Graph(step) => self.graph(inputs.next(), step),
            Step::Pivot { .. } => unreachable!("a pivot runs its input instead of binding it"),
        }
    }

    fn push(&mut self, rows: &mut Rows, op: Op) {
        rows.node = self.plan.add_node(op, vec![rows.node]);
    }

    /// Gives a value of the query a slot.
    fn param(&mut self, value: &Value) -> usize {
        self.origins.get_mut().params.push(address(value));
        self.inputs.params.push(value.clone());
        self.inputs.params.len() - 1
    }

    fn scan(&mut self, frame: &Frame) -> Rows {
        self.inputs.tables.push(frame.clone());
        self.scan_of(frame.fields(), self.inputs.tables.len() - 1)
    }

    fn scan_of(&mut self, fields: &[Field], table: usize) -> Rows {
        let fields = fields.iter();
        let names: Vec<_> = fields
            .map(|field| (field.name.clone(), self.plan.add_column(field.name.clone(), field.ty)))
            .collect();
        let columns = names.iter().map(|(_, column)| *column).zip(0..).collect();
        Rows::new(
            self.plan.add_node(Op::Scan { table, columns, pruned_by: None }, Vec::new()),
            names,
        )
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
                let (old, list) = (*column, self.plan.column_expr(*column));
                *column = self.plan.add_column(name.clone(), ty);
                rows.extra
                    .iter_mut()
                    .filter(|(_, same)| *same == old)
                    .for_each(|named| named.1 = *column);
                definitions.push((*column, list));
            }
        }
        if !definitions.is_empty() {
            self.push(&mut rows, Op::Ungroup(definitions));
        }
        rows
    }
}
