//! Binds the expressions of one step, where a name may be an output, a key or a column.

use rayforce_syntax::{Builtin, Class};

use super::subquery::Passes;
use super::typing::MAX_BOUND_DEPTH;
use super::{Binder, Rows};
use crate::data::{ColumnType, DataType, Sym, Value};
use crate::kernel::MAX_ARGS;
use crate::plan::expr::too_large;
use crate::plan::slots::address;
use crate::plan::{
    Aggregate, Definition, Expr, ExprId, Matching, NodeId, Op, Order, Over, Scalar, SortKey,
    Subquery, Term, WindowFrame, unknown_column,
};
use crate::runtime::{Result, bail};

/// How many values an expression has in a group. A call has the greatest shape of its arguments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    Constant,
    One,
    EachRow,
    /// Any number, as from `top`.
    Collection,
}

/// Where an expression is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    /// On the groups, after they are made.
    Groups,
    /// On the rows. An aggregate there repeats over its group.
    Rows,
    /// On the rows, as an aggregate's argument, where a name prefers the source column.
    Argument,
}

pub(super) struct Scope<'s, 'b> {
    pub(super) binder: &'s mut Binder<'b>,
    /// Gains a node whenever an expression needs a column added to the rows.
    pub(super) rows: Rows,
    pub(super) keys: Vec<(Sym, Definition)>,
    /// Those that [`Level::Groups`] has asked for.
    pub(super) aggregates: Vec<Aggregate>,
    /// The subqueries that [`Level::Groups`] has asked for.
    pub(super) after_groups: Vec<(Matching, NodeId)>,
    /// What an aggregate covers when it is computed on the rows.
    pub(super) over: Over,
    /// Whether that, or a group, may have no rows.
    pub(super) may_be_empty: bool,
    /// Under `update` with `where:`, the rows that aggregates cover.
    pub(super) kept: Option<ExprId>,
    /// The tests that enclose the expression being bound.
    pub(super) branches: Vec<(ExprId, Passes)>,
    outputs: Vec<Output<'s>>,
    depth: usize,
}

struct Output<'s> {
    name: &'s Sym,
    expr: &'s Expr,
    shape: Shape,
    on_groups: Option<ExprId>,
    on_rows: Option<ExprId>,
}

enum Meaning {
    Output(usize),
    Key(Definition),
    Column(crate::plan::ColumnId),
    Variable(Value),
}

/// An expression's level, and how many outputs come before it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) level: Level,
    earlier: usize,
}

impl<'s, 'b> Scope<'s, 'b> {
    pub(super) fn new(binder: &'s mut Binder<'b>, rows: Rows) -> Self {
        Scope {
            binder,
            rows,
            keys: Vec::new(),
            aggregates: Vec::new(),
            after_groups: Vec::new(),
            over: Over { partition: Vec::new(), order: Vec::new(), frame: WindowFrame::WHOLE },
            may_be_empty: true,
            kept: None,
            branches: Vec::new(),
            outputs: Vec::new(),
            depth: 0,
        }
    }

    /// Makes an output visible to later ones.
    pub(super) fn declare(&mut self, name: &'s Sym, expr: &'s Expr) -> Result<Shape> {
        let shape = self.shape(expr, Place { level: Level::Rows, earlier: self.outputs.len() })?;
        self.outputs.push(Output { name, expr, shape, on_groups: None, on_rows: None });
        Ok(shape)
    }

    /// Binds an expression that sees no outputs.
    pub(super) fn on_rows(&mut self, expr: &Expr) -> Result<ExprId> {
        self.bind(expr, Place { level: Level::Rows, earlier: 0 })
    }

    pub(super) fn keys_on_rows(&mut self, exprs: &[Expr]) -> Result<Vec<ExprId>> {
        exprs.iter().map(|expr| self.on_rows(expr).and_then(|key| self.binder.key(key))).collect()
    }

    pub(super) fn order(&mut self, keys: &[SortKey]) -> Result<Vec<Order>> {
        let bind = |&SortKey { ref expr, descending, nulls_first }: &SortKey| {
            let expr = self.on_rows(expr)?;
            Ok(Order { expr: self.binder.key(expr)?, descending, nulls_first })
        };
        keys.iter().map(bind).collect()
    }

    /// Binds something that is computed whichever branch its reader takes.
    fn unbranched<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        let branches = std::mem::take(&mut self.branches);
        let bound = bind(self);
        self.branches = branches;
        bound
    }

    /// Binds a declared output, once for each level.
    pub(super) fn output(&mut self, index: usize, level: Level) -> Result<ExprId> {
        let Output { expr, shape, on_groups, on_rows, .. } = self.outputs[index];
        if let Some(bound) = if level == Level::Groups { on_groups } else { on_rows } {
            return Ok(bound);
        }
        let bound = match level {
            Level::Groups if shape == Shape::EachRow => {
                let values = self.output(index, Level::Rows)?;
                self.aggregate(Builtin::Collect, vec![values], level)?
            }
            Level::Groups => self.bind(expr, Place { level, earlier: index })?,
            _ => self.bind(expr, Place { level: Level::Rows, earlier: index })?,
        };
        let output = &mut self.outputs[index];
        *(if level == Level::Groups { &mut output.on_groups } else { &mut output.on_rows }) =
            Some(bound);
        Ok(bound)
    }

    fn resolve(&self, name: &Sym, otherwise: &Option<Value>, place: Place) -> Result<Meaning> {
        let outputs = &self.outputs[..place.earlier];
        let output = outputs.iter().position(|output| output.name == name);
        let is_aggregate = output.is_some_and(|index| outputs[index].shape == Shape::One);
        let column = self.rows.find(name).map(Meaning::Column);
        if place.level == Level::Argument && (is_aggregate || !self.keys.is_empty()) {
            match column {
                Some(column) => return Ok(column),
                None if is_aggregate => {
                    bail!(Domain, "`{name}` is an aggregate; aggregate it in another select")
                }
                None => {}
            }
        }
        let key = self.keys.iter().find(|(key, _)| key == name).map(|(_, key)| Meaning::Key(*key));
        let found = output.map(Meaning::Output).or(key).or(column).or_else(|| {
            let variable = otherwise.as_ref()?;
            self.binder.origins.borrow_mut().decisive.push(address(variable));
            Some(Meaning::Variable(variable.clone()))
        });
        let known = self
            .rows
            .names
            .iter()
            .map(|(name, _)| name)
            .chain(outputs.iter().map(|output| output.name));
        found.ok_or_else(|| unknown_column(name, known))
    }

    fn shape(&self, expr: &Expr, place: Place) -> Result<Shape> {
        let of_value = |value: &Value| {
            if let Value::Vector(_) = value { Shape::EachRow } else { Shape::Constant }
        };
        let mut args = expr.args();
        match expr.term() {
            Term::Literal(value) => return Ok(of_value(value)),
            Term::Name { name, otherwise } => {
                return Ok(match self.resolve(name, otherwise, place)? {
                    Meaning::Output(index) => self.outputs[index].shape,
                    Meaning::Key(_) => Shape::One,
                    Meaning::Column(_) => Shape::EachRow,
                    Meaning::Variable(value) => of_value(&value),
                });
            }
            Term::Subquery(_, Subquery::Exists { .. }) => return Ok(Shape::EachRow),
            Term::Call(builtin) => match builtin.signature().class {
                Class::Aggregate => return Ok(Shape::One),
                Class::Collection => return Ok(Shape::Collection),
                Class::Running => return Ok(Shape::EachRow),
                _ if builtin.ends_with_setting() => args = &args[..args.len().saturating_sub(1)],
                _ => {}
            },
            _ => {}
        }
        match args.iter().try_fold(Shape::Constant, |shape, arg| {
            self.shape(arg, place).map(|arg| shape.max(arg))
        })? {
            Shape::Collection => bail!(Domain, "{}", ONLY_AS_OUTPUT),
            shape => Ok(shape),
        }
    }

    pub(super) fn bind(&mut self, expr: &Expr, place: Place) -> Result<ExprId> {
        self.depth += 1;
        let bound = if self.depth > MAX_BOUND_DEPTH {
            Err(too_large())
        } else {
            self.bind_term(expr, place)
        };
        self.depth -= 1;
        bound
    }

    fn bind_all(&mut self, exprs: &[Expr], place: Place) -> Result<Vec<ExprId>> {
        let mut bound = Vec::with_capacity(exprs.len());
        for expr in exprs {
            bound.push(self.bind(expr, place)?);
        }
        Ok(bound)
    }

    fn bind_term(&mut self, expr: &Expr, place: Place) -> Result<ExprId> {
        match expr.term() {
            Term::Invalid(error) => Err(error.clone()),
            Term::Name { name, otherwise } => self.name(name, otherwise, place),
            Term::Literal(value) => Ok(self.value(value)),
            Term::Param(value, ty) => Ok(self.param(value, *ty)),
            Term::Call(builtin) => self.call(*builtin, expr.args(), place),
            Term::Subquery(relation, asked) => self.subquery(relation, asked, expr.args(), place),
            Term::Cast(dtype) => {
                let arg = self.bind(&expr.args()[0], place)?;
                self.binder.cast(arg, *dtype)
            }
            Term::Measure(measure) => {
                let args = self.bind_all(expr.args(), place)?;
                self.binder.measure(*measure, args)
            }
            Term::Function(function) => {
                let args = self.bind_all(expr.args(), place)?;
                self.function(function, args)
            }
        }
    }

    fn name(&mut self, name: &Sym, otherwise: &Option<Value>, place: Place) -> Result<ExprId> {
        Ok(match self.resolve(name, otherwise, place)? {
            Meaning::Output(index) => self.unbranched(|scope| scope.output(index, place.level))?,
            Meaning::Key((_, source)) if place.level != Level::Groups => source,
            Meaning::Key((column, _)) | Meaning::Column(column) => {
                self.binder.plan.column_expr(column)
            }
            Meaning::Variable(value) => self.value(&value),
        })
    }

    fn value(&mut self, value: &Value) -> ExprId {
        let Value::Vector(items) = value else {
            return self.binder.plan.literal_expr(value.clone());
        };
        let column = self.binder.plan.add_column("vector".into(), ColumnType::of(items));
        let param = self.binder.param(value);
        self.binder.push(&mut self.rows, Op::Attach { column, param });
        self.binder.plan.column_expr(column)
    }

    fn param(&mut self, value: &Value, ty: ColumnType) -> ExprId {
        let slot = self.binder.param(value);
        self.binder.plan.add_expr(Scalar::Param(slot), Vec::new(), ty)
    }

    fn function(
        &mut self,
        function: &std::sync::Arc<crate::kernel::UserFunction>,
        mut args: Vec<ExprId>,
    ) -> Result<ExprId> {
        if args.len() > MAX_ARGS {
            bail!(Limit, "`{}` has more than {MAX_ARGS} arguments", function.name);
        }
        for (arg, &dtype) in args.iter_mut().zip(&function.params) {
            *arg = self.binder.cast(*arg, dtype)?;
        }
        let nullable =
            function.result.nullable || args.iter().any(|&arg| self.binder.plan[arg].ty.nullable);
        self.binder.inputs.functions.push(function.clone());
        let slot = self.binder.inputs.functions.len() - 1;
        self.binder.expr(Scalar::Function(slot), args, ColumnType { nullable, ..function.result })
    }

    fn call(&mut self, builtin: Builtin, args: &[Expr], place: Place) -> Result<ExprId> {
        let class = builtin.signature().class;
        if let Class::Scalar | Class::Variadic = class {
            let args = self.arguments(builtin, args, place)?;
            return self.binder.call(builtin, &args);
        }
        let level = if class == Class::Running { place.level } else { Level::Argument };
        let args =
            self.unbranched(|scope| scope.arguments(builtin, args, Place { level, ..place }))?;
        if class == Class::Running {
            self.running(builtin, args)
        } else {
            self.aggregate(builtin, args, place.level)
        }
    }

    fn arguments(&mut self, builtin: Builtin, args: &[Expr], place: Place) -> Result<Vec<ExprId>> {
        let (outer, mut bound) = (self.branches.len(), Vec::with_capacity(args.len()));
        for (index, arg) in args.iter().enumerate() {
            let is_setting = builtin.ends_with_setting() && index + 1 == args.len();
            bound.push(if is_setting {
                self.setting(builtin, arg, place)
            } else {
                self.bind(arg, place)
            }?);
            match (builtin, index % 2, self.branches.last_mut()) {
                (Builtin::And, ..) => self.branches.push((bound[index], Passes::UnlessFalse)),
                (Builtin::Or, ..) => self.branches.push((bound[index], Passes::UnlessTrue)),
                (Builtin::If, 0, _) => self.branches.push((bound[index], Passes::IfTrue)),
                (Builtin::If, _, Some((_, passes))) => *passes = Passes::UnlessTrue,
                _ => {}
            }
        }
        self.branches.truncate(outer);
        Ok(bound)
    }

    fn setting(&mut self, builtin: Builtin, expr: &Expr, place: Place) -> Result<ExprId> {
        let value = match expr.term() {
            Term::Literal(value) => Some(value.clone()),
            Term::Name { name, otherwise } => match self.resolve(name, otherwise, place)? {
                Meaning::Variable(value) => Some(value),
                _ => None,
            },
            _ => None,
        };
        match value {
            // `[]` has no type of its own to disagree with.
            Some(Value::Vector(items)) if items.is_empty() => {
                let none = crate::data::Column::from_values(DataType::Null, [])?;
                Ok(self.binder.plan.literal_expr(none.into()))
            }
            Some(value) => Ok(self.binder.plan.literal_expr(value)),
            None if self.shape(expr, place)? == Shape::Constant => self.bind(expr, place),
            None => bail!(Domain, "the last argument of `{}` must be a constant", builtin.name()),
        }
    }

    fn aggregate(&mut self, builtin: Builtin, args: Vec<ExprId>, level: Level) -> Result<ExprId> {
        let ty = self.binder.result_type(builtin, &args, self.may_be_empty)?;
        if level == Level::Groups {
            let column = self.binder.plan.add_column(builtin.name().into(), ty);
            self.aggregates.push(Aggregate { column, builtin, args });
            return Ok(self.binder.plan.column_expr(column));
        }
        if builtin.signature().class == Class::Collection {
            bail!(Domain, "{}", ONLY_AS_OUTPUT);
        }
        self.windowed(builtin, args, self.over.frame.clone(), ty)
    }
}

const ONLY_AS_OUTPUT: &str =
    "a collection such as `(top x 2)` must be a whole output; `ungroup` it, then compute on it";
