//! All that decides a query's plan, as bytes, and apart from it what only fills the plan's slots.
//!
//! Structs are taken apart field by field, so that a new field cannot be forgotten here.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;

use smallvec::SmallVec;

use super::graph::{GraphKind, GraphStep, View};
use super::nearest::{Nearest, Search};
use super::{
    Expr, Join, Named, Relation, Select, SortKey, Step, Subquery, Term, Update, Window,
    WindowFrame, WindowJoin,
};
use crate::data::{Field, Frame, Value};
use crate::graph::{Network, Nodes};
use crate::kernel::UserFunction;
use crate::vector::Hnsw;

/// A larger query is planned each time. This also bounds the recursion, and the searches of lists.
const MOST_BYTES: usize = 8 << 10;
const MOST_RELATIONS: usize = 96;

pub(super) type List<'q, T> = SmallVec<[&'q T; 4]>;

/// Records what is hashed. `Hash` writes no value as a prefix of another, so records are equal
/// only if the values are.
#[derive(Default)]
pub(crate) struct Record(pub(crate) Vec<u8>);

impl Hasher for Record {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("a record is compared, and has no hash of its own")
    }
}

impl Record {
    #[inline]
    pub(crate) fn put(&mut self, plain: impl Hash) {
        plain.hash(self);
    }

    /// `None` for anything but an atom or a short vector of them.
    pub(super) fn value(&mut self, value: &Value) -> Option<()> {
        match value {
            Value::Vector(items) if items.dtype().is_atom() => {
                self.put((discriminant(value), items.dtype(), items.len()));
                return items.iter().try_for_each(|item| self.value(&item));
            }
            _ if !value.dtype().is_atom() => return None,
            _ => self.put((discriminant(value), value.dtype(), value.word())),
        }
        let bytes = value.bytes();
        (self.0.len() + bytes.map_or(0, <[u8]>::len) <= MOST_BYTES).then(|| self.put(bytes))
    }
}

/// Queries with equal records have one plan. Each list has its items once, in the order met.
#[derive(Default)]
pub(crate) struct Shape<'q> {
    pub(crate) record: Record,
    pub(super) tables: List<'q, Frame>,
    pub(super) graphs: List<'q, Arc<Network>>,
    pub(super) indexes: List<'q, Arc<Hnsw>>,
    /// Parameters, and the variables that names may mean.
    pub(super) values: List<'q, Value>,
    pub(super) functions: List<'q, Arc<UserFunction>>,
    relations: List<'q, Relation>,
    nodes: List<'q, Nodes>,
}

/// Records which of the list's items this is, and tells whether it is new.
fn enlist<'q, T>(
    record: &mut Record,
    list: &mut List<'q, T>,
    item: &'q T,
    same: impl Fn(&T, &T) -> bool,
) -> bool {
    let known = list.iter().position(|known| same(known, item));
    record.put(known.unwrap_or(list.len()) as u16);
    list.extend(known.is_none().then_some(item));
    known.is_none()
}

impl<'q> Shape<'q> {
    /// `None` if its plan cannot be reused.
    pub(crate) fn of(relation: &'q Relation) -> Option<Shape<'q>> {
        let mut shape = Shape { record: Record(Vec::with_capacity(1000)), ..Shape::default() };
        shape.relation(relation).map(|()| shape)
    }

    fn has_room(&self) -> Option<()> {
        (self.record.0.len() <= MOST_BYTES && self.relations.len() <= MOST_RELATIONS).then_some(())
    }

    fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut write: impl FnMut(&mut Self, T) -> Option<()>,
    ) -> Option<()> {
        let mut items = items.into_iter();
        self.record.put(u16::try_from(items.len()).ok()?);
        items.try_for_each(|item| self.has_room().and_then(|()| write(self, item)))
    }

    fn relation(&mut self, relation: &'q Relation) -> Option<()> {
        if !enlist(&mut self.record, &mut self.relations, relation, Relation::is) {
            return Some(());
        }
        self.step(relation.step())?;
        self.each(relation.inputs(), Self::relation)
    }

    fn step(&mut self, step: &'q Step) -> Option<()> {
        self.record.put(discriminant(step));
        match step {
            Step::Scan(frame) => self.table(frame)?,
            Step::Select(Select { filters, by, outputs, order, take }) => {
                self.record.put(take);
                self.exprs(filters)?;
                self.named(by)?;
                self.named(outputs)?;
                self.order(order)?;
            }
            Step::Distinct(names) | Step::Upsert(names) => self.record.put(names),
            Step::Ungroup => {}
            Step::Alias(alias) => self.record.put(alias),
            Step::Join(Join { kind, keys, on }) => {
                self.record.put((kind, keys));
                self.exprs(on.as_slice())?;
            }
            Step::AsofJoin { keys, inner } => self.record.put((keys, inner)),
            Step::WindowJoin(WindowJoin { keys, bounds, prevailing, outputs }) => {
                self.record.put((keys, prevailing));
                self.exprs(bounds)?;
                self.named(outputs)?;
            }
            Step::Union { by_name } => self.record.put(by_name),
            Step::Window(Window { partition, order, frame, outputs }) => {
                self.exprs(partition)?;
                self.order(order)?;
                self.frame(frame)?;
                self.named(outputs)?;
            }
            Step::Update(Update { filters, by, assignments }) => {
                self.exprs(filters)?;
                self.exprs(by)?;
                self.named(assignments)?;
            }
            Step::Delete(filters) => self.exprs(filters)?,
            Step::Numbered(index) => self.index(index),
            Step::Nearest(nearest) => self.nearest(nearest)?,
            Step::Graph(step) => self.graph(step)?,
            // A pivot's columns depend on its rows.
            Step::Pivot { .. } | Step::Invalid(_) => return None,
        }
        self.has_room()
    }

    fn table(&mut self, frame: &'q Frame) -> Option<()> {
        if !enlist(&mut self.record, &mut self.tables, frame, Frame::is) {
            return Some(());
        }
        self.each(frame.fields().iter(), |shape, Field { name, ty }| {
            shape.record.put((name, ty));
            Some(())
        })
    }

    fn slot(&mut self, value: &'q Value) {
        enlist(&mut self.record, &mut self.values, value, |a, b| std::ptr::eq(a, b));
    }

    fn index(&mut self, index: &'q Arc<Hnsw>) {
        enlist(&mut self.record, &mut self.indexes, index, Arc::ptr_eq);
    }

    fn exprs(&mut self, exprs: &'q [Expr]) -> Option<()> {
        self.each(exprs, Self::expr)
    }

    fn named(&mut self, all: &'q [Named]) -> Option<()> {
        self.each(all, |shape, (name, expr)| {
            shape.record.put(name);
            shape.expr(expr)
        })
    }

    fn order(&mut self, keys: &'q [SortKey]) -> Option<()> {
        self.each(keys, |shape, SortKey { expr, descending, nulls_first }| {
            shape.record.put((descending, nulls_first));
            shape.expr(expr)
        })
    }

    fn frame(&mut self, frame: &'q WindowFrame) -> Option<()> {
        self.record.put(discriminant(frame));
        match frame {
            WindowFrame::Rows(start, end) => self.record.put((start, end)),
            WindowFrame::Range(start, end) => {
                for end in [start, end] {
                    self.each(end, |shape, value| shape.record.value(value))?;
                }
            }
        }
        Some(())
    }

    fn expr(&mut self, expr: &'q Expr) -> Option<()> {
        self.record.put(discriminant(expr.term()));
        match expr.term() {
            Term::Name { name, otherwise } => {
                self.record.put((name, otherwise.is_some()));
                otherwise.iter().for_each(|variable| self.slot(variable));
            }
            Term::Literal(value) => self.record.value(value)?,
            Term::Param(value, ty) => {
                self.record.put(ty);
                self.slot(value);
            }
            Term::Call(builtin) => self.record.put(builtin),
            Term::Cast(dtype) => self.record.put(dtype),
            Term::Function(function) => {
                let UserFunction { name, params, result, body: _ } = &**function;
                self.record.put((name, params, result));
                enlist(&mut self.record, &mut self.functions, function, Arc::ptr_eq);
            }
            Term::Measure(measure) => self.record.put(discriminant(measure)),
            Term::Subquery(relation, asked) => {
                self.record.put(discriminant(asked));
                if let Subquery::Exists { keys, on } = asked {
                    self.record.put(keys);
                    self.exprs(on.as_slice())?;
                }
                self.relation(relation)?;
            }
            Term::Invalid(_) => return None,
        }
        self.exprs(expr.args())
    }

    fn nearest(&mut self, Nearest { search, query, count, distance }: &'q Nearest) -> Option<()> {
        self.record.put((discriminant(search), count, distance));
        self.slot(query);
        match search {
            Search::Exact(vectors, metric) => {
                self.record.put(discriminant(metric));
                self.expr(vectors)?;
            }
            Search::Indexed(index, width) => {
                self.record.put(width);
                self.index(index);
            }
        }
        Some(())
    }

    fn graph(&mut self, GraphStep { kind, prefix }: &'q GraphStep) -> Option<()> {
        self.record.put((discriminant(kind), prefix));
        match kind {
            GraphKind::Walk { walk, view, direction, column, depths, filters } => {
                self.record.put((discriminant(walk), discriminant(direction), column));
                self.view(view)?;
                self.exprs(depths)?;
                self.exprs(filters)
            }
            GraphKind::Algorithm(algorithm, view, args) => {
                self.record.put(algorithm);
                self.view(view)?;
                self.exprs(args)
            }
            GraphKind::Match(links) => {
                let mut kin = List::new();
                self.each(links, |shape, (view, ends, direction)| {
                    shape.record.put((ends, discriminant(direction)));
                    for nodes in &view.network.nodes {
                        enlist(&mut shape.record, &mut kin, nodes, Nodes::has_keys_of);
                    }
                    shape.view(view)
                })
            }
        }
    }

    fn view(&mut self, View { network, filters }: &'q View) -> Option<()> {
        if enlist(&mut self.record, &mut self.graphs, network, Arc::ptr_eq) {
            let Network { nodes, is_bare, edges, ends, weights, layers: _, topology: _ } =
                &**network;
            self.record.put((is_bare, ends, weights.as_ref().map(|(position, _)| position)));
            self.table(edges)?;
            for nodes @ Nodes { table, key } in nodes {
                self.record.put(key);
                enlist(&mut self.record, &mut self.nodes, nodes, Nodes::is);
                self.table(table)?;
            }
        }
        self.exprs(filters)
    }
}
