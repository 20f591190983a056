//! Builtins on atoms and vectors. Each runs as a query, so it means what it does in one.

use rayforce_syntax::{Builtin, Class};

use super::Session;
use crate::data::{Column, Frame, Sym, Value};
use crate::plan::{Expr, Relation, Select, Step, Term};
use crate::runtime::{Result, bail};

impl Session {
    pub(super) fn builtin(&mut self, builtin: Builtin, args: &[Value]) -> Result<Value> {
        match (builtin, args) {
            (Builtin::Within, [x, Value::Vector(bounds)]) if bounds.len() == 2 => self
                .elementwise(Term::Call(builtin), &[x.clone(), bounds.value(0), bounds.value(1)]),
            (Builtin::Within, [_, _]) => bail!(Length, "`within` takes two bounds, as in `[1 9]`"),
            (Builtin::If, [Value::Vector(_), ..]) => {
                bail!(Type, "outside a query, `if` tests an atom")
            }
            (Builtin::Concat, _) if args.iter().any(|arg| arg.as_str().is_none()) => {
                bail!(Type, "outside a query, `concat` joins strings")
            }
            (_, [Value::Str(_), ..])
                if matches!(builtin.signature().class, Class::Aggregate | Class::Collection) =>
            {
                bail!(Type, "`{}` takes a vector, not a string", builtin.name())
            }
            (Builtin::Distinct, [Value::Table(table)]) => self
                .options
                .run(&Relation::scan(table.clone()).then(Step::Distinct(Vec::new())))
                .map(Value::Table),
            _ if args.iter().any(|arg| matches!(arg, Value::Table(_) | Value::Dict(_))) => {
                bail!(Type, "`{}` takes atoms and vectors", builtin.name())
            }
            _ => self.elementwise(Term::Call(builtin), args),
        }
    }

    /// Runs `term` on a table of the vector arguments; with none, on one row.
    pub(super) fn elementwise(&mut self, term: Term, args: &[Value]) -> Result<Value> {
        let (class, has_setting) = match term {
            Term::Call(builtin) => (builtin.signature().class, builtin.ends_with_setting()),
            _ => (Class::Scalar, false),
        };
        let mut columns: Vec<(Sym, Column)> = Vec::new();
        let exprs = args.iter().enumerate().map(|(index, arg)| match arg {
            Value::Vector(items) if !(has_setting && index + 1 == args.len()) => {
                columns.push((format!("argument {index}").into(), items.clone()));
                Expr::name(&columns[columns.len() - 1].0)
            }
            _ => Expr::literal(arg.clone()),
        });
        let outputs = vec![(Sym::default(), Expr::new(term, exprs.collect()))];
        let len = columns.first().map(|(_, column)| column.len());
        if let Some((_, other)) = columns.iter().find(|(_, column)| Some(column.len()) != len) {
            bail!(
                Length,
                "vectors of {} and {} items do not pair up",
                columns[0].1.len(),
                other.len()
            );
        }
        let frame = if len.is_some() {
            Frame::new(columns)?
        } else {
            Frame::from_parts([].into(), Vec::new(), 1)
        };
        let select = Step::Select(Select { outputs, ..Select::default() });
        let result = self.options.run(&Relation::scan(frame).then(select))?.columns()[0].clone();
        let is_atom = class == Class::Aggregate || (len.is_none() && class != Class::Collection);
        Ok(if is_atom { result.value(0) } else { result.into() })
    }
}
