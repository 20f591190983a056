//! A bound plan: plain data in arenas. Tables, parameters and functions are slots.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use hashbrown::HashSet;
use rayforce_syntax::{Builtin, Measure};

use super::Op;
use super::shape::Record;
use crate::data::{Column, ColumnType, Field, Frame, Sym, Value};
use crate::graph::Network;
use crate::kernel::{UserFunction, cast, scalar};
use crate::vector::Hnsw;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ExprId(usize);

/// A column keeps its id through every node that passes it on, so moving a node renames nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ColumnId(usize);

#[derive(Clone, Default)]
pub(crate) struct Plan {
    nodes: Vec<Node>,
    pub(crate) root: NodeId,
    /// Arguments come before their calls.
    exprs: Vec<Bound>,
    columns: Vec<Field>,
    /// The root's columns that the caller gets, with their final names.
    pub(crate) result: Vec<(Sym, ColumnId)>,
}

/// What a plan's slots hold in one run.
#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) tables: Vec<Frame>,
    pub(crate) graphs: Vec<Arc<Network>>,
    pub(crate) indexes: Vec<Arc<Hnsw>>,
    pub(crate) params: Vec<Value>,
    pub(crate) functions: Vec<Arc<UserFunction>>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) inputs: Vec<NodeId>,
    /// What it hands on, of the columns that it defines or receives.
    pub(crate) columns: Vec<ColumnId>,
    /// Whether its consumer runs it morsel by morsel. If not, its result is stored first.
    pub(crate) fused: bool,
    /// Whether anything can tell the order of its rows.
    pub(crate) ordered: bool,
    /// Whether it is a group that stands for paths which are then never listed.
    pub(crate) factorizes: bool,
}

/// A typed, element-wise expression.
#[derive(Clone)]
pub(crate) struct Bound {
    pub(crate) scalar: Scalar,
    pub(crate) args: Vec<ExprId>,
    pub(crate) ty: ColumnType,
    /// Whether it, or any argument, can raise an error.
    pub(crate) can_fail: bool,
    pub(crate) depth: usize,
    /// Its operations, counting a shared one each time.
    pub(crate) size: usize,
}

#[derive(Clone)]
pub(crate) enum Scalar {
    Column(ColumnId),
    Literal(Value),
    Param(usize),
    Call(Builtin),
    /// To the expression's own type.
    Cast,
    Function(usize),
    Measure(Measure),
}

impl Plan {
    /// Adds a node that hands on every column that it can.
    pub(crate) fn add_node(&mut self, op: Op, inputs: Vec<NodeId>) -> NodeId {
        let columns = self.available(&op, &inputs);
        self.nodes.push(Node {
            op,
            inputs,
            columns,
            fused: false,
            ordered: true,
            factorizes: false,
        });
        NodeId(self.nodes.len() - 1)
    }

    /// The columns that a node could hand on.
    pub(crate) fn available(&self, op: &Op, inputs: &[NodeId]) -> Vec<ColumnId> {
        let passed = inputs.iter().take(op.passed_inputs()).flat_map(|&input| &self[input].columns);
        // A list repeated for each of its own items would take quadratic space.
        let spent = if let Op::Ungroup(lists) = op { &lists[..] } else { &[] };
        let is_spent = |column| spent.iter().any(|&(_, list)| self.as_column(list) == Some(column));
        passed.copied().filter(|&column| !is_spent(column)).chain(op.defined()).collect()
    }

    pub(crate) fn add_column(&mut self, name: Sym, ty: ColumnType) -> ColumnId {
        self.columns.push(Field { name, ty });
        ColumnId(self.columns.len() - 1)
    }

    pub(crate) fn add_expr(&mut self, scalar: Scalar, args: Vec<ExprId>, ty: ColumnType) -> ExprId {
        let types: Vec<_> = args.iter().map(|&arg| self[arg].ty.dtype).collect();
        let raises = match scalar {
            Scalar::Call(builtin) => scalar::can_fail(builtin, &types, ty.dtype),
            Scalar::Cast => cast::can_fail(types[0], ty.dtype),
            Scalar::Function(_) | Scalar::Measure(_) => true,
            _ => false,
        };
        let can_fail = raises || args.iter().any(|&arg| self[arg].can_fail);
        let depth = args.iter().map(|&arg| self[arg].depth + 1).max().unwrap_or(0);
        let size = args.iter().fold(1, |size: usize, &arg| size.saturating_add(self[arg].size));
        self.exprs.push(Bound { scalar, args, ty, can_fail, depth, size });
        ExprId(self.exprs.len() - 1)
    }

    pub(crate) fn column_expr(&mut self, column: ColumnId) -> ExprId {
        self.add_expr(Scalar::Column(column), Vec::new(), self[column].ty)
    }

    pub(crate) fn literal_expr(&mut self, value: Value) -> ExprId {
        // To a plan, a name in quoted code is a symbol.
        let value = if let Value::Name(name) = value { Value::Sym(name) } else { value };
        let ty = ColumnType::new(value.dtype(), value.is_null());
        self.add_expr(Scalar::Literal(value), Vec::new(), ty)
    }

    /// The column that an expression is, if it is no more than that.
    pub(crate) fn as_column(&self, expr: ExprId) -> Option<ColumnId> {
        if let Scalar::Column(column) = self[expr].scalar { Some(column) } else { None }
    }

    pub(crate) fn as_literal(&self, expr: ExprId) -> Option<&Value> {
        if let Scalar::Literal(value) = &self[expr].scalar { Some(value) } else { None }
    }

    /// The conditions that all hold when this does.
    pub(crate) fn conjuncts(&self, condition: ExprId) -> Vec<ExprId> {
        let expr = &self[condition];
        let all_boolean = expr.args.iter().all(|&arg| self[arg].ty.dtype == expr.ty.dtype);
        match expr.scalar {
            Scalar::Call(Builtin::And) if all_boolean => {
                expr.args.iter().flat_map(|&arg| self.conjuncts(arg)).collect()
            }
            _ => vec![condition],
        }
    }

    /// Each part of these expressions, once.
    pub(crate) fn parts(
        &self,
        exprs: impl IntoIterator<Item = ExprId>,
    ) -> impl Iterator<Item = &Bound> {
        let (mut stack, mut seen) = (Vec::from_iter(exprs), HashSet::new());
        std::iter::from_fn(move || {
            let part = &self[std::iter::from_fn(|| stack.pop()).find(|&expr| seen.insert(expr))?];
            stack.extend(&part.args);
            Some(part)
        })
    }

    /// The columns that these expressions read.
    pub(crate) fn reads(
        &self,
        exprs: impl IntoIterator<Item = ExprId>,
    ) -> impl Iterator<Item = ColumnId> {
        self.parts(exprs).filter_map(|part| {
            if let Scalar::Column(column) = part.scalar { Some(column) } else { None }
        })
    }

    /// Rebuilds every expression, arguments first. `rewrite` is given each with its new arguments,
    /// and answers with an expression of the new arena.
    pub(crate) fn rewrite_exprs(&mut self, mut rewrite: impl FnMut(&mut Plan, Bound) -> ExprId) {
        let mut moved: Vec<ExprId> = Vec::with_capacity(self.exprs.len());
        for mut expr in std::mem::take(&mut self.exprs) {
            expr.args.iter_mut().for_each(|arg| *arg = moved[arg.0]);
            moved.push(rewrite(self, expr));
        }
        self.nodes
            .iter_mut()
            .flat_map(|node| node.op.exprs_mut())
            .for_each(|expr| *expr = moved[expr.0]);
    }

    /// The nodes that the root depends on, each after its inputs.
    pub(crate) fn bottom_up(&self) -> Vec<NodeId> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.nodes.len()]);
        let mut stack = vec![(self.root, 0)];
        while let Some((node, visited)) = stack.pop() {
            let Some(&input) = self[node].inputs.get(visited) else {
                order.push(node);
                continue;
            };
            stack.push((node, visited + 1));
            if !std::mem::replace(&mut seen[input.0], true) {
                stack.push((input, 0));
            }
        }
        order
    }

    /// How many times each node is read. The root is read once.
    pub(crate) fn consumers(&self) -> ByNode<usize> {
        let mut counts = self.by_node(0);
        counts[self.root] = 1;
        self.bottom_up()
            .into_iter()
            .flat_map(|node| &self[node].inputs)
            .for_each(|&input| counts[input] += 1);
        counts
    }

    pub(crate) fn by_node<T: Clone>(&self, start: T) -> ByNode<T> {
        ByNode(vec![start; self.nodes.len()])
    }

    /// Copies its literal vectors out of any larger memory that they share. Tells whether all of its
    /// literals are small enough to keep.
    pub(crate) fn detach_literals(&mut self) -> bool {
        self.exprs.iter_mut().all(|expr| match &mut expr.scalar {
            Scalar::Literal(value) if Record::default().value(value).is_none() => false,
            Scalar::Literal(Value::Vector(items)) => {
                Column::from_values(items.dtype(), items.iter()).map(|copy| *items = copy).is_ok()
            }
            _ => true,
        })
    }

    pub(crate) fn result_fields(&self) -> Vec<Field> {
        self.result
            .iter()
            .map(|(name, column)| Field { name: name.clone(), ty: self[*column].ty })
            .collect()
    }
}

/// A value for each node that the plan had when this was made.
#[derive(Clone)]
pub(crate) struct ByNode<T>(Vec<T>);

macro_rules! arena {
    ($($generic:ident)? => $owner:ty, $field:tt, $id:ty, $item:ty) => {
        impl<$($generic)?> Index<$id> for $owner {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }

        impl<$($generic)?> IndexMut<$id> for $owner {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0]
            }
        }
    };
}

arena!(=> Plan, nodes, NodeId, Node);
arena!(=> Plan, exprs, ExprId, Bound);
arena!(=> Plan, columns, ColumnId, Field);
arena!(T => ByNode<T>, 0, NodeId, T);
