//! A column that is described, not stored: how to get its value for any row of a source.

use std::sync::{Arc, OnceLock};

use super::memo::Memo;
use crate::data::word::{Bounds, KeyMap, Width};
use crate::data::{Column, DataType, Dictionary, Layout, Scale, Value};
use crate::kernel::{Kernel, logic, loops};
use crate::runtime::{Context, Result};

/// A node of an expression graph. A clone is the same node, and is computed once.
#[derive(Clone)]
pub(super) struct Flow {
    node: Arc<Node>,
    /// `Sym` only for codes into `dictionary`. A symbol that is computed is a `Str` until stored.
    pub(super) dtype: DataType,
    pub(super) dictionary: Option<Arc<Dictionary>>,
}

pub(super) struct Node {
    pub(super) source: Source,
    pub(super) args: Vec<Flow>,
    /// A kernel raises only in the lanes where this is true.
    pub(super) guard: Option<Flow>,
    pub(super) layout: Layout,
    pub(super) nullable: bool,
    pub(super) depth: usize,
    /// Kept, so that all who ask get the same flow.
    units: OnceLock<Option<(Flow, Scale)>>,
}

#[derive(Clone)]
pub(super) enum Source {
    Constant(Value),
    /// Numbers below this.
    RowNumber(usize),
    Column(Column),
    /// The column's rows whose numbers the argument gives.
    Gather(Column),
    /// The texts of the argument's codes.
    Decode(Arc<Dictionary>),
    Kernel(Arc<Kernel>),
}

impl std::ops::Deref for Flow {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

impl Flow {
    fn new(source: Source, args: Vec<Flow>, guard: Option<Flow>, dtype: DataType) -> Flow {
        let any_nullable = args.iter().any(|arg| arg.nullable);
        let (nullable, dictionary) = match &source {
            Source::Constant(value) => (value.is_null(), None),
            Source::Column(column) | Source::Gather(column) => {
                (any_nullable || column.null_count() > 0, column.dictionary().cloned())
            }
            Source::RowNumber(_) | Source::Decode(_) => (any_nullable, None),
            Source::Kernel(kernel) => (kernel.is_nullable(any_nullable), None),
        };
        let depth = args.iter().chain(&guard).map(|arg| arg.depth + 1).max().unwrap_or(0);
        let node = Node {
            source,
            args,
            guard,
            layout: Layout::of(dtype),
            nullable,
            depth,
            units: OnceLock::new(),
        };
        Flow { node: Arc::new(node), dtype, dictionary }
    }

    pub(super) fn constant(value: impl Into<Value>) -> Flow {
        let value = match value.into() {
            Value::Sym(sym) => sym.as_str().into(),
            Value::Null(DataType::Sym) => Value::Null(DataType::Str),
            other => other,
        };
        let dtype = value.dtype();
        Flow::new(Source::Constant(value), Vec::new(), None, dtype)
    }

    /// A column's first value, or null, for every row. An item of a mixed list keeps the list's type.
    pub(super) fn first_of(column: &Column) -> Flow {
        match column.get(0) {
            Some(_) if column.dtype() == DataType::Any => {
                let row = Flow::constant(if column.null_count() > 0 { None } else { Some(0_i64) });
                Flow::gather(column.clone(), &row)
            }
            value => Flow::constant(value.unwrap_or(Value::Null(column.dtype()))),
        }
    }

    pub(super) fn row_number(end: usize) -> Flow {
        Flow::new(Source::RowNumber(end), Vec::new(), None, DataType::I64)
    }

    pub(super) fn column(column: Column) -> Flow {
        let dtype = column.dtype();
        Flow::new(Source::Column(column), Vec::new(), None, dtype)
    }

    /// A null row number gives a null.
    pub(super) fn gather(column: Column, rows: &Flow) -> Flow {
        let dtype = column.dtype();
        Flow::new(Source::Gather(column), vec![rows.clone()], None, dtype)
    }

    pub(super) fn kernel(kernel: Kernel, args: &[&Flow], dtype: DataType) -> Flow {
        Flow::guarded(kernel, args.iter().map(|&arg| arg.clone()).collect(), None, dtype)
    }

    pub(super) fn guarded(
        kernel: Kernel,
        args: Vec<Flow>,
        guard: Option<&Flow>,
        dtype: DataType,
    ) -> Flow {
        let guard = guard.filter(|_| kernel.fallible).cloned();
        let dtype = if dtype == DataType::Sym { DataType::Str } else { dtype };
        Flow::new(Source::Kernel(Arc::new(kernel)), args, guard, dtype)
    }

    /// The texts of symbols; anything else as it is.
    pub(super) fn decoded(&self) -> Flow {
        self.dictionary
            .as_ref()
            .map_or_else(|| self.clone(), |symbols| Flow::texts_of(symbols, self))
    }

    pub(super) fn texts_of(symbols: &Arc<Dictionary>, codes: &Flow) -> Flow {
        Flow::new(Source::Decode(symbols.clone()), vec![codes.clone()], None, DataType::Str)
    }

    /// The same lanes, read as another type.
    pub(super) fn read_as(&self, dtype: DataType) -> Flow {
        Flow { node: self.node.clone(), dtype, dictionary: None }
    }

    /// The same lanes, read as `other`'s type and with its dictionary.
    pub(super) fn typed_like(&self, other: &Flow) -> Flow {
        Flow { node: self.node.clone(), ..other.clone() }
    }

    /// Null wherever `other` is.
    pub(super) fn masked_by(&self, other: &Flow) -> Flow {
        if !other.nullable {
            return self.clone();
        }
        let kernel = logic::masked_by_nulls(self.layout).bounded(self.known_bounds());
        let dtype = if self.dictionary.is_some() { DataType::I64 } else { self.dtype };
        Flow::kernel(kernel, &[self, other], dtype).typed_like(self)
    }

    /// The same words, for a flow whose null lanes are filtered out or masked later.
    pub(super) fn never_null(&self) -> Flow {
        match self.nullable {
            true => Flow::kernel(
                logic::masked_by_nulls(self.layout).handling_nulls(),
                &[self],
                self.dtype,
            ),
            false => self.clone(),
        }
    }

    pub(super) fn id(&self) -> usize {
        Arc::as_ptr(&self.node).addr()
    }

    pub(super) fn as_constant(&self) -> Option<&Value> {
        if let Source::Constant(value) = &self.source { Some(value) } else { None }
    }

    /// The stored column whose values these are, in some order.
    pub(super) fn origin(&self) -> Option<&Column> {
        match &self.source {
            Source::Column(column) | Source::Gather(column) => Some(column),
            _ => None,
        }
    }

    /// The stored column that this is, row for row.
    pub(super) fn as_column(&self) -> Option<&Column> {
        self.origin().filter(|column| self.args.is_empty() && column.dtype() == self.dtype)
    }

    /// For stored floats that are held as units: the integers, which sort and add up as they do.
    pub(super) fn in_units(&self) -> Option<(Flow, Scale)> {
        let column = self.origin().filter(|_| self.dtype == DataType::F64)?;
        let units = self.units.get_or_init(|| {
            let (units, scale) = column.units()?;
            Some((
                match self.args.first() {
                    Some(rows) => Flow::gather(units, rows),
                    None => Flow::column(units),
                },
                scale,
            ))
        });
        units.clone()
    }

    /// Something that sorts and groups as it does.
    pub(super) fn as_key(&self) -> Flow {
        self.in_units().map_or_else(|| self.clone(), |(units, _)| units)
    }

    /// The floats that these units stand for.
    pub(super) fn scaled_by(&self, scale: Scale) -> Flow {
        let floats = self.cast(DataType::F64);
        Flow::kernel(loops::map(move |units| scale.float(units)), &[&floats], DataType::F64)
    }

    fn known_bounds(&self) -> Option<Bounds> {
        if let Source::Kernel(kernel) = &self.source { kernel.bounds } else { None }
    }

    /// The bounds of integer words. Finding them may read a column, once.
    pub(super) fn bounds(&self) -> Bounds {
        let is_signed =
            |dtype| Layout::of(dtype) == Layout::Words && KeyMap::of(dtype) == KeyMap::Signed;
        let known = match (&self.dictionary, &self.source, self.origin()) {
            (Some(dictionary), ..) => Some(Bounds::below(dictionary.len())),
            _ if !is_signed(self.dtype) => None,
            (_, _, Some(column)) => is_signed(column.dtype()).then(|| column.key_bounds()),
            (_, Source::Constant(value), _) => {
                Some(Bounds::exactly(value.word().unwrap_or(0) as i64))
            }
            (_, Source::RowNumber(end), _) => Some(Bounds::below(*end)),
            _ => self.known_bounds(),
        };
        let widest = Bounds::of_type(self.dtype);
        known.filter(|&known| widest.covers(known)).unwrap_or(widest)
    }

    /// Every value is a multiple of this above the lower bound.
    pub(super) fn step(&self) -> u64 {
        match &self.source {
            Source::Kernel(kernel) if kernel.bounds == Some(self.bounds()) => kernel.step,
            _ => 1,
        }
    }

    /// How wide to store its words. What was narrowed stays so.
    pub(super) fn width(&self) -> Width {
        let stored =
            self.origin().filter(|column| column.dtype() == self.dtype).and_then(Column::width);
        match (stored, &self.source) {
            (Some(width), _) => width,
            (_, Source::RowNumber(_)) => Width::holding(self.bounds()),
            _ if self.dictionary.is_some() => Width::holding(self.bounds()),
            _ => Width::natural(self.dtype),
        }
    }
}

/// Rewrites flows to be computed at other rows: those whose numbers a flow gives. This is how a
/// sort, a join or a group leaves its columns unread until something wants them.
pub(super) struct Mover<'m> {
    ctx: &'m Context<'m>,
    rows: &'m Flow,
    /// How many rows will be read out of order.
    jumps: usize,
    /// True where `rows` is not null, if it may be.
    present: Option<Flow>,
    /// Holds each original too, so that no id is reused.
    moved: Memo<usize, (Flow, Flow)>,
}

impl<'m> Mover<'m> {
    pub(super) fn new(ctx: &'m Context<'m>, rows: &'m Flow, jumps: usize) -> Mover<'m> {
        let present = rows.nullable.then(|| rows.is_null().not());
        Mover { ctx, rows, jumps, present, moved: Memo::default() }
    }

    /// A null row number gives a null, and raises nothing.
    pub(super) fn apply(&mut self, flow: &Flow) -> Result<Flow> {
        let moved = self.rewrite(flow)?;
        Ok(if flow.as_column().is_some() { moved } else { moved.masked_by(self.rows) })
    }

    fn rewrite(&mut self, flow: &Flow) -> Result<Flow> {
        if let Some((_, moved)) = self.moved.get(&flow.id()) {
            return Ok(moved.typed_like(flow));
        }
        let mut args = Vec::with_capacity(flow.args.len());
        for arg in &flow.args {
            args.push(self.rewrite(arg)?);
        }
        let moved = match &flow.source {
            Source::Constant(_) => flow.clone(),
            Source::RowNumber(end) => {
                let copy = logic::masked_by_nulls(Layout::Words).bounded(Bounds::below(*end));
                Flow::kernel(copy, &[self.rows], DataType::I64)
            }
            // Finding a row's chunk costs about as much as copying this many rows.
            Source::Column(column) if self.jumps * 32 > column.len() => {
                Flow::gather(column.contiguous(self.ctx)?, self.rows)
            }
            Source::Column(column) => Flow::gather(column.clone(), self.rows),
            source => {
                let guard = flow.guard.as_ref().map(|guard| self.rewrite(guard)).transpose()?;
                let guard = match (&self.present, source) {
                    (Some(present), Source::Kernel(kernel)) if kernel.fallible => {
                        Some(present.and(guard.as_ref()))
                    }
                    _ => guard,
                };
                Flow::new(source.clone(), args, guard, flow.dtype)
            }
        };
        self.moved.insert(flow.id(), (flow.clone(), moved.clone()));
        Ok(moved.typed_like(flow))
    }
}
