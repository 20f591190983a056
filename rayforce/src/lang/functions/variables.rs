//! Global variables, dotted names, and the functions that rebind a name.

use rayforce_syntax::Builtin;

use super::arguments::{as_vector, check_lengths, integers, symbol, vector};
use super::building::{append_all, collapse, concat, fitted};
use super::{Native, natives, tables};
use crate::data::{Column, Dict, Sym, Value};
use crate::lang::Session;
use crate::lang::callable::Callee;
use crate::runtime::{Result, bail, error};

natives! {
    "set" [2] set, "`(set name x)`: binds a global, and gives x; `a.b` makes the dicts on the way.";
    "resolve" [1] |session, args| Ok(session.get(symbol(&args[0])?).cloned().or_else(|| super::named(args[0].as_str()?)).unwrap_or(Value::NULL)),
        "`(resolve 'name)`: a global's value, or null.";
    "alter" [3 to 4] alter, "`(alter 'name set i y)`, `(alter 'name concat y)`, `(alter 'name remove i)`: rebinds a vector or a list, changed.";
}

pub(in crate::lang) fn check_bindable(name: &str) -> Result<()> {
    if name.starts_with('.') {
        bail!(Reserve, "`{name}` cannot be bound, since it starts with a dot");
    }
    if name.split('.').count() > rayforce_syntax::MAX_DEPTH {
        bail!(Limit, "a name may have {} parts", rayforce_syntax::MAX_DEPTH);
    }
    Ok(())
}

/// The function behind `del`.
pub(in crate::lang) fn delete() -> Value {
    static DELETE: Native = Native {
        name: "del",
        arity: 1..=1,
        is_fixed: true,
        help: "",
        run: |session, args| session.unbind(symbol(&args[0])?).map(|()| Value::NULL),
    };
    Callee::Native(&DELETE).into()
}

/// Whether it is a table, or the name of one.
pub(in crate::lang) fn is_table(session: &Session, value: &Value) -> bool {
    matches!(value.as_sym().map_or(Some(value), |name| session.get(name)), Some(Value::Table(_)))
}

/// Changes a value or, given a name, rebinds it and gives the name.
pub(super) fn changing(
    session: &mut Session,
    target: &Value,
    change: impl FnOnce(&mut Session, &Value) -> Result<Value>,
) -> Result<Value> {
    let Some(name) = target.as_sym() else { return change(session, target) };
    let old = session.named(name)?.clone();
    let new = change(session, &old)?;
    session.admit(&new, &[])?;
    session.set(name, new);
    Ok(Value::Sym(name.clone()))
}

impl Session {
    pub(in crate::lang) fn named(&self, name: &str) -> Result<&Value> {
        self.get(name).ok_or_else(|| error!(Domain, "`{name}` is not bound"))
    }

    /// What `whole.name` means.
    pub(in crate::lang) fn field(&mut self, whole: &Value, name: &str) -> Result<Value> {
        let is_temporal = as_vector(whole).map_or(whole.dtype(), Column::dtype).is_temporal();
        let found = match (whole, Builtin::from_suffix(name)) {
            (Value::Table(table), _) => {
                let column = table.position(name).map(|position| table.column(position));
                column.transpose()?.cloned().map(Value::Vector)
            }
            (Value::Dict(dict), _) => dict
                .keys()
                .iter()
                .position(|key| key.as_str() == Some(name))
                .map(|position| dict.values().value(position)),
            (_, Some(field)) if is_temporal => {
                Some(self.builtin(field, std::slice::from_ref(whole))?)
            }
            _ => None,
        };
        found.ok_or_else(|| error!(Name, "this `{}` has no `{name}`", super::type_name(whole)))
    }

    pub(in crate::lang) fn assign(&mut self, path: &Sym, value: Value) -> Result<()> {
        let Some((name, rest)) = path.split_once('.') else {
            self.globals.set(path.clone(), value);
            return Ok(());
        };
        let changed = self.with_entry(self.get(name).cloned(), rest, Some(value))?;
        self.admit(&changed, &[]).map(|()| self.set(name, changed))
    }

    fn unbind(&mut self, path: &str) -> Result<()> {
        match path.split_once('.').map(|(name, rest)| (name, rest, self.get(name).cloned())) {
            Some((name, rest, whole @ Some(_))) => {
                self.with_entry(whole, rest, None).map(|changed| self.set(name, changed))?
            }
            _ => self.globals.remove(path),
        }
        Ok(())
    }

    /// A dict with the entry at a dotted path set or, with no value, removed.
    fn with_entry(
        &mut self,
        whole: Option<Value>,
        path: &str,
        value: Option<Value>,
    ) -> Result<Value> {
        let empty = || {
            Dict::new(std::iter::empty::<Sym>().collect(), Column::from_list(Vec::new()))
                .map(Value::Dict)
        };
        let whole = whole.map_or_else(empty, Ok)?;
        let Value::Dict(dict) = &whole else {
            bail!(Type, "`{path}` cannot be set inside a `{}`", super::type_name(&whole))
        };
        let (key, value) = match path.split_once('.') {
            Some((key, rest)) => {
                let inner = self.field(&whole, key).ok();
                (key, Some(self.with_entry(inner, rest, value)?))
            }
            None => (path, value),
        };
        let Some(value) = value else {
            return tables::remove(self, &whole, &Value::Sym(key.into()));
        };
        tables::merged(
            self,
            dict,
            &Dict::new([Sym::new(key)].into_iter().collect(), Column::from_list(vec![value]))?,
        )
        .map(Value::Dict)
    }
}

fn set(session: &mut Session, args: &[Value]) -> Result<Value> {
    let name = symbol(&args[0])?;
    check_bindable(name)?;
    session.assign(name, args[1].clone()).map(|()| args[1].clone())
}

fn alter(session: &mut Session, args: &[Value]) -> Result<Value> {
    let how = Callee::of(&args[1]).and_then(Callee::builtin_name).or(args[1].as_str());
    changing(session, &args[0], |session, old| match (how, &args[2..]) {
        (Some("concat"), [y]) => concat(session, old, y),
        (Some("remove"), [which]) => tables::remove(session, old, which),
        (Some("set"), [at, y]) => replaced(session, vector(old)?, at, y).map(Value::Vector),
        _ => bail!(Domain, "`alter` takes `set i y`, `concat y` or `remove i`"),
    })
}

fn replaced(session: &mut Session, items: &Column, at: &Value, y: &Value) -> Result<Column> {
    let is_several = as_vector(at).is_some();
    let positions =
        integers(&as_vector(at).cloned().unwrap_or_else(|| collapse(vec![at.clone()])).into())?
            .clone();
    let (new, len) = (fitted(session, items, y, is_several)?, items.len());
    if new.len() != 1 || (is_several && as_vector(y).is_some()) {
        check_lengths(positions.len(), new.len())?;
    }
    // The last value for a position wins.
    let mut sources = std::collections::BTreeMap::new();
    for (index, position) in positions.iter().enumerate() {
        match position.as_i64().and_then(|position| usize::try_from(position).ok()) {
            Some(row) if row < len => sources.insert(row, index.min(new.len() - 1)),
            _ => bail!(Index, "there is no item {position} among {len}"),
        };
    }
    let items = append_all(session, &[items.clone().into(), new.slice(0..0).into()])?;
    crate::exec::vectors::patched(
        &session.context(),
        &items,
        &sources.into_iter().collect::<Vec<_>>(),
        &new,
    )
}
