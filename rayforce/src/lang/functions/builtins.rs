//! The builtins of queries, on atoms, vectors and lists. They run as the engine runs them in a
//! query, so they cannot drift from what they mean there.

use rayforce_syntax::{Builtin, Class};

use super::arguments::{as_list, as_vector, check_lengths, expected, is_list, pair, symbol};
use super::building::{collapse, widened};
use super::search::Key;
use super::{natives, sequences, tables};
use crate::data::{Column, DataType, Frame, Sym, Timestamp, Value};
use crate::lang::Session;
use crate::lang::limits::ITEM_BYTES;
use crate::plan::{Expr, Relation, Select, Step, Term};
use crate::runtime::{Result, bail, error};

natives! {
    "as" [2] cast, "`(as 'type x)`: x converted; `'TABLE` and `'DICT` swap a dict of columns and a table.";
    "count" [1] |_, args| Ok(Value::I64(sequences::count(&args[0]) as i64)),
        "`(count x)`: the items of a vector or dict, the rows of a table, or the bytes of a string; in a query, `(count)` counts rows.";
    "first" [1] |session, args| end(session, Builtin::First, &args[0]), "`(first x)`: the first item that is not null, character or row.";
    "last" [1] |session, args| end(session, Builtin::Last, &args[0]), "`(last x)`: the last item that is not null, character or row.";
    "date" [1] |session, args| clock(session, DataType::Date, &args[0]), "`(date ts)`: the day of a timestamp; `(date 0)` is today, in UTC.";
    "time" [1] |session, args| clock(session, DataType::Time, &args[0]), "`(time ts)`: the time of day of a timestamp; `(time 0)` is now, in UTC.";
    "timestamp" [1] |session, args| clock(session, DataType::Timestamp, &args[0]), "`(timestamp d)`: midnight of a date; `(timestamp 0)` is now.";
}

impl Session {
    pub(in crate::lang) fn builtin(&mut self, builtin: Builtin, args: &[Value]) -> Result<Value> {
        let builtin = builtin.for_arguments(args.len());
        if let Some(result) = self.small.builtin(builtin, args) {
            return result;
        }
        let class = builtin.signature().class;
        if matches!(class, Class::Aggregate | Class::Running)
            && let Some(result) = self.short_fold(builtin, args)
        {
            return result;
        }
        match (builtin, args) {
            (Builtin::Within, [x, bounds]) => {
                let [low, high] = pair("`within`", bounds)?;
                self.pervade(&Term::Call(builtin), &[x.clone(), low, high])
            }
            (Builtin::Lag | Builtin::Lead, [x]) => {
                self.builtin(builtin, &[x.clone(), Value::I64(1)])
            }
            (Builtin::If, [_, _, ..]) => {
                let (pairs, otherwise) = args.as_chunks::<2>();
                for [test, then] in pairs {
                    if crate::lang::vm::is_true(test)? {
                        return Ok(then.clone());
                    }
                }
                Ok(otherwise.first().cloned().unwrap_or(Value::I64(0)))
            }
            (Builtin::Eq | Builtin::Ne, [a, b]) if is_whole(a) && is_whole(b) => {
                Ok(Value::B8((Key(a.clone()) == Key(b.clone())) == (builtin == Builtin::Eq)))
            }
            (Builtin::Fill, [y, Value::Vector(list)])
                if is_list(list) && as_vector(y).is_none() =>
            {
                let filled = list.iter().map(|item| match item {
                    Value::Null(_) => Ok(y.clone()),
                    Value::Vector(_) => self.builtin(builtin, &[y.clone(), item]),
                    other => Ok(other),
                });
                filled.collect::<Result<Vec<_>>>().map(Value::list)
            }
            (_, [_, ..]) if class == Class::Variadic => self.pervade(&Term::Call(builtin), args),
            _ if builtin.takes_no_argument() => {
                bail!(Domain, "`{}` belongs in a query", builtin.name())
            }
            _ if args.len()
                != builtin.signature().rule.arity() - usize::from(builtin == Builtin::Within) =>
            {
                bail!(
                    Arity,
                    "`{}` does not take {} arguments: {}",
                    builtin.name(),
                    args.len(),
                    builtin.signature().help
                )
            }
            (Builtin::IsNull, [x]) if as_vector(x).is_none() => Ok(Value::B8(x.is_null())),
            (Builtin::IsNull, _) => self.planned(Term::Call(builtin), args),
            (Builtin::Fills, [Value::Table(table)]) => {
                let filled = |column: &Column| {
                    Ok(super::arguments::vector(&self.builtin(builtin, &[column.clone().into()])?)?
                        .clone())
                };
                tables::map_columns(table, filled).map(Value::Table)
            }
            (Builtin::Quantile | Builtin::Percentile, [x, Value::Vector(ranks)]) => {
                let each = ranks.iter().map(|rank| self.builtin(builtin, &[x.clone(), rank]));
                Column::from_values(DataType::F64, each.collect::<Result<Vec<_>>>()?)
                    .map(Value::Vector)
            }
            _ if class == Class::Scalar => self.pervade(&Term::Call(builtin), args),
            _ => self.on_whole(builtin, args),
        }
    }

    /// An aggregate or a running function. A list of like atoms counts as a vector.
    fn on_whole(&mut self, builtin: Builtin, args: &[Value]) -> Result<Value> {
        let pairwise = match builtin {
            Builtin::Sum => Some(Builtin::Add),
            Builtin::Prod => Some(Builtin::Multiply),
            Builtin::Min => Some(Builtin::Min2),
            Builtin::Max => Some(Builtin::Max2),
            _ => None,
        };
        if let (Some(pairwise), Some(list)) = (pairwise, args.first().and_then(as_list))
            && list.iter().any(|item| as_vector(&item).is_some())
        {
            return list
                .iter()
                .skip(1)
                .try_fold(list.value(0), |total, item| self.builtin(pairwise, &[total, item]));
        }
        let args = args.iter().map(|arg| match (arg, as_list(arg)) {
            (_, Some(list)) => widened(list).map(Value::Vector),
            (Value::Dict(_) | Value::Table(_) | Value::Function(_) | Value::Handle(_), _) => {
                Err(expected("a vector", arg))
            }
            _ => Ok(arg.clone()),
        });
        let args = args.collect::<Result<Vec<_>>>()?;
        if let [size, _] = &args[..]
            && builtin.signature().class == Class::Running
            && !matches!(builtin, Builtin::Lag | Builtin::Lead)
            && size.as_i64().is_none()
        {
            return Err(expected("the size of a window", size));
        }
        let is_pair = builtin.signature().rule == rayforce_syntax::Rule::RealPair
            && !builtin.ends_with_setting();
        if let Some(atom) = args.iter().find(|arg| is_pair && as_vector(arg).is_none()) {
            return Err(expected("a vector", atom));
        }
        if builtin.signature().class == Class::Running
            && !args.iter().any(|arg| as_vector(arg).is_some())
        {
            return Err(expected("a vector", &args[0]));
        }
        self.planned(Term::Call(builtin), &args)
    }

    /// An element-wise function, which descends into lists.
    pub(super) fn pervade(&mut self, term: &Term, args: &[Value]) -> Result<Value> {
        let paired = &args[..args.len()
            - usize::from(matches!(term, Term::Call(builtin) if builtin.ends_with_setting()))];
        let Some(list) = paired.iter().find_map(as_list) else {
            if let Some(other) = args.iter().find(|arg| is_whole(arg)) {
                return Err(expected("an atom or a vector", other));
            }
            let args: &[Value] = &args.iter().map(|arg| operand(term, arg)).collect::<Vec<_>>();
            let quickly = if let Term::Call(builtin) = term {
                self.small.builtin(*builtin, args)
            } else {
                None
            };
            return quickly.unwrap_or_else(|| self.planned(term.clone(), args));
        };
        paired
            .iter()
            .filter_map(as_vector)
            .try_for_each(|items| check_lengths(list.len(), items.len()))?;
        self.reserve(list.len(), ITEM_BYTES)?;
        let each = (0..list.len()).map(|row| {
            let item = |(index, arg): (usize, &Value)| {
                as_vector(arg)
                    .filter(|_| index < paired.len())
                    .map_or_else(|| arg.clone(), |items| items.value(row))
            };
            self.tick()?;
            self.pervade(term, &args.iter().enumerate().map(item).collect::<Vec<_>>())
        });
        let results = each.collect::<Result<Vec<_>>>()?;
        // Tests, casts and functions of one number make a vector of atoms. The rest keep the list.
        let is_test = matches!(term, Term::Call(builtin) if builtin.signature().rule.result(&vec![DataType::I64; args.len()]) == Some(DataType::B8) || matches!(builtin, Builtin::Like));
        let gives_numbers = args.len() == 1 || matches!(term, Term::Call(Builtin::StrFind));
        Ok(match term {
            Term::Cast(dtype) if results.iter().all(|result| result.dtype() == *dtype) => {
                Column::from_values(*dtype, results)?.into()
            }
            _ if results.is_empty() => {
                Column::from_values(if is_test { DataType::B8 } else { DataType::I64 }, [])?.into()
            }
            _ if results.iter().all(|result| {
                result.dtype() == DataType::B8 || (gives_numbers && result.dtype().is_numeric())
            }) =>
            {
                collapse(results).into()
            }
            _ => Value::list(results),
        })
    }

    /// Runs `term` on a table of the vector arguments; with none, on one row.
    pub(super) fn planned(&mut self, term: Term, args: &[Value]) -> Result<Value> {
        let (class, has_setting) = match term {
            Term::Call(builtin) => (builtin.signature().class, builtin.ends_with_setting()),
            _ => (Class::Scalar, false),
        };
        let mut columns: Vec<(Sym, Column)> = Vec::new();
        let exprs = args.iter().enumerate().map(|(index, arg)| match arg {
            Value::Vector(items) if !(has_setting && index + 1 == args.len()) => {
                columns.push((format!("argument {}", index + 1).into(), items.clone()));
                Expr::name(&columns[columns.len() - 1].0)
            }
            _ => Expr::literal(arg.clone()),
        });
        let outputs = vec![(Sym::default(), Expr::new(term, exprs.collect()))];
        let len = columns.first().map(|(_, column)| column.len());
        columns.iter().try_for_each(|(_, column)| check_lengths(len.unwrap_or(0), column.len()))?;
        let frame = if len.is_some() {
            Frame::new(columns)?
        } else {
            Frame::from_parts([].into(), Vec::new(), 1)
        };
        let result =
            self.select(frame, Select { outputs, ..Select::default() })?.columns()?[0].clone();
        let is_atom = class == Class::Aggregate || (len.is_none() && class != Class::Collection);
        Ok(if is_atom { result.value(0) } else { result.into() })
    }

    pub(super) fn select(&mut self, frame: Frame, select: Select) -> Result<Frame> {
        self.options.run(&Relation::scan(frame).then(Step::Select(select)))
    }
}

/// Whether it has no items for an element-wise function to work on.
fn is_whole(value: &Value) -> bool {
    matches!(value, Value::Dict(_) | Value::Table(_) | Value::Function(_) | Value::Handle(_))
}

/// Outside a query, any atom has a truth, and a null of any type may be compared for equality.
fn operand(term: &Term, arg: &Value) -> Value {
    use Builtin::*;
    match (term, arg) {
        (Term::Call(Eq | Ne), Value::Null(_)) => Value::NULL,
        (Term::Call(And | Or | Not), Value::Null(_)) => Value::Null(DataType::B8),
        (Term::Call(And | Or | Not), Value::Decimal(decimal)) => Value::B8(decimal.units() != 0),
        (Term::Call(And | Or | Not), _) if arg.dtype().is_atom() && !arg.dtype().is_number() => {
            Value::B8(true)
        }
        _ => arg.clone(),
    }
}

fn cast(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (name, x) = (symbol(&args[0])?, &args[1]);
    let Some(dtype) = DataType::from_name(name) else {
        return match (name.to_uppercase().as_str(), x) {
            ("TABLE", Value::Table(_)) | ("DICT", Value::Dict(_)) => Ok(x.clone()),
            ("TABLE", Value::Dict(dict)) => {
                tables::table(&dict.keys().clone().into(), dict.values())
            }
            ("DICT", Value::Table(table)) => {
                tables::dict_of(table, table.columns()?.iter().cloned().map(Value::Vector))
            }
            ("LIST", Value::Vector(items)) => {
                session.reserve(items.len(), ITEM_BYTES)?;
                Ok(Value::list(items.iter()))
            }
            ("TABLE" | "DICT" | "LIST", _) => {
                bail!(Type, "cannot cast `{}` to `{name}`", super::type_name(x))
            }
            _ => Err(error!(Domain, "there is no type `{name}`")),
        };
    };
    match x {
        Value::Vector(items) if items.is_empty() => {
            Column::from_values(dtype, []).map(Value::Vector)
        }
        Value::Vector(items) if let Some(cast) = session.small.cast(items, dtype) => cast,
        atom if atom.dtype().is_atom() && rayforce_syntax::can_cast(atom.dtype(), dtype) => {
            let plain = atom.as_sym().map_or_else(|| atom.clone(), |sym| Value::Sym(sym.clone()));
            crate::kernel::constant::cast(&plain, dtype)
        }
        _ => session.pervade(&Term::Cast(dtype), &args[1..]),
    }
}

fn end(session: &mut Session, builtin: Builtin, x: &Value) -> Result<Value> {
    let from_end = |len: usize| if builtin == Builtin::First { 0 } else { len.saturating_sub(1) };
    match x {
        Value::Vector(items) => {
            let mut present = (0..items.len())
                .map(|row| items.value(from_end(items.len()).abs_diff(row)))
                .filter(|item| !item.is_null());
            Ok(present.next().unwrap_or(Value::Null(if is_list(items) {
                DataType::I64
            } else {
                items.dtype()
            })))
        }
        Value::Dict(dict) => end(session, builtin, &dict.values().clone().into()),
        Value::Table(table) if table.len() == 0 => Ok(Value::NULL),
        Value::Table(table) => tables::row(table, from_end(table.len())),
        Value::Str(text) => {
            sequences::at(session, x, &Value::I64(from_end(text.chars().count()) as i64))
        }
        atom => Ok(atom.clone()),
    }
}

fn clock(session: &mut Session, dtype: DataType, x: &Value) -> Result<Value> {
    match (x.as_i64(), dtype) {
        (Some(_), _) => crate::kernel::constant::cast(
            &Timestamp::try_from(std::time::SystemTime::now())?.into(),
            dtype,
        ),
        (_, DataType::Date) => session.builtin(Builtin::Date, std::slice::from_ref(x)),
        (_, DataType::Time) => session.builtin(Builtin::Time, std::slice::from_ref(x)),
        _ if as_vector(x).map_or(x.dtype(), Column::dtype).is_instant() => {
            session.pervade(&Term::Cast(dtype), std::slice::from_ref(x))
        }
        _ => Err(expected("a date or a timestamp", x)),
    }
}
