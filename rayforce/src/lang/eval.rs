//! Evaluates expressions outside a query.

use std::time::Instant;

use rayforce_syntax::{Builtin, NodeKind};

use super::functions::FUNCTIONS;
use super::{Node, Session, literals, query};
use crate::data::{Column, Dict, Sym, Value};
use crate::plan::suggestion;
use crate::runtime::{Result, bail, error};

impl Session {
    pub(super) fn value(&mut self, node: &Node) -> Result<Value> {
        match (&node.kind, node.as_call()) {
            (NodeKind::Literal(literal), _) => Ok(literals::atom(literal)),
            (NodeKind::Vector(items), _) => literals::vector(items),
            (NodeKind::Name(name), _) => self.variable(name),
            (NodeKind::Dict(entries), _) => {
                let keys: Column = entries.iter().map(|entry| Sym::new(&entry.key)).collect();
                let values = entries.iter().map(|entry| match &entry.value.kind {
                    NodeKind::Name(name) => Ok(Value::Sym(name.into())),
                    NodeKind::Call(_) => bail!(Domain, "a dict literal holds no calls"),
                    _ => self.value(&entry.value),
                });
                let values = Column::from_values(
                    crate::data::DataType::Any,
                    values.collect::<Result<Vec<_>>>()?,
                )?;
                Dict::new(keys, values).map(Value::Dict)
            }
            (_, Some((head, _))) if query::FORMS.contains(&head) => {
                let relation = self.relation(node)?;
                self.options.run(&relation).map(Value::Table)
            }
            (_, Some((head, args))) => self.call(head, args),
            _ => bail!(Type, "a call starts with the name of a function"),
        }
    }

    fn variable(&mut self, name: &str) -> Result<Value> {
        let mut parts = name.split('.');
        let first = parts.next().unwrap_or_default();
        let Some(value) = self.globals.get(first).cloned() else {
            bail!(
                Name,
                "`{name}` is not bound{}",
                suggestion(first, self.globals.keys().map(Sym::as_str))
            );
        };
        parts.try_fold(value, |value, part| match (&value, Builtin::from_suffix(part)) {
            (Value::Table(table), _) if let Some(position) = table.position(part) => {
                Ok(table.columns()[position].clone().into())
            }
            (_, Some(field)) => self.builtin(field, &[value]),
            _ => bail!(Name, "there is no `{part}` in `{name}`"),
        })
    }

    fn call(&mut self, head: &str, args: &[Node]) -> Result<Value> {
        match (head, args) {
            ("do", _) => return args.iter().try_fold(Value::NULL, |_, arg| self.value(arg)),
            ("set", [name, value]) => {
                let name =
                    name.as_name_or_symbol().ok_or_else(|| error!(Type, "`set` needs a name"))?;
                if name.contains('.') {
                    bail!(Reserve, "`{name}` cannot be bound, since it holds a dot");
                }
                let value = self.value(value)?;
                self.set(name, value.clone());
                return Ok(value);
            }
            ("timeit", [timed]) => {
                let start = Instant::now();
                self.value(timed)?;
                return Ok(Value::F64(start.elapsed().as_secs_f64() * 1e3));
            }
            ("set" | "timeit", _) => {
                bail!(Arity, "`{head}` does not take {} arguments", args.len())
            }
            _ => {}
        }
        let args = args.iter().map(|arg| self.value(arg)).collect::<Result<Vec<_>>>()?;
        match (FUNCTIONS.iter().find(|(name, _)| *name == head), Builtin::from_name(head)) {
            (Some((_, function)), _) => function(self, &args),
            (_, Some(builtin)) => self.builtin(builtin, &args),
            _ => {
                let known = FUNCTIONS
                    .iter()
                    .map(|(name, _)| *name)
                    .chain(Builtin::names().map(|(name, _)| name));
                bail!(Name, "there is no function `{head}`{}", suggestion(head, known))
            }
        }
    }
}
