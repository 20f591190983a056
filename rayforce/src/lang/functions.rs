//! The functions on whole values, which no query can call.

use std::fmt::Write as _;
use std::io::Write as _;

use super::Session;
use crate::data::{Column, DataType, Frame, Sym, Value};
use crate::plan::{Term, unknown_column};
use crate::query::{CsvOptions, Table};
use crate::runtime::{ErrorKind, RayError, Result, bail, error};

type Function = fn(&mut Session, &[Value]) -> Result<Value>;

pub(super) const FUNCTIONS: &[(&str, Function)] = &[
    (".csv.read", read_csv),
    ("read-csv", read_csv),
    ("as", cast),
    ("at", at),
    ("cols", cols),
    ("count", count),
    ("enlist", |_, args| Ok(enlist(args).into())),
    ("format", |_, args| format(args).map(Value::from)),
    ("list", |_, args| Ok(Value::list(args.iter().cloned()))),
    ("println", println),
    ("table", table),
    ("take", take),
    ("til", til),
    ("type", type_of),
];

fn usage(form: &str) -> RayError {
    error!(Type, "expected `{form}`")
}

fn texts(items: &Column) -> Result<Vec<Sym>> {
    items
        .iter()
        .map(|item| item.as_str().map(Sym::new).ok_or_else(|| error!(Type, "{item} is not a name")))
        .collect()
}

fn data_type(name: &str, kind: ErrorKind) -> Result<DataType> {
    DataType::from_name(name)
        .ok_or_else(|| RayError::new(kind, format!("there is no type `{name}`")))
}

fn read_csv(session: &mut Session, args: &[Value]) -> Result<Value> {
    let typed = |types: &Column| {
        let types = texts(types)?.into_iter().map(|name| data_type(&name, ErrorKind::Type));
        Ok::<_, RayError>(CsvOptions::new().types(types.collect::<Result<Vec<_>>>()?))
    };
    let (options, path) = match args {
        [Value::Str(path)] => (CsvOptions::new(), path),
        [Value::Vector(types), Value::Str(path)] => (typed(types)?, path),
        [Value::Vector(names), Value::Vector(types), Value::Str(path)] => {
            (typed(types)?.names(texts(names)?), path)
        }
        _ => return Err(usage("(.csv.read [[names] types] path)")),
    };
    if !session.may_read_files {
        bail!(Io, "this session may not read files");
    }
    Table::read_csv_with(&**path, &options.runtime(session.options.context().runtime()))
        .map(Value::from)
}

fn cast(session: &mut Session, args: &[Value]) -> Result<Value> {
    let [Value::Sym(name), x] = args else { return Err(usage("(as 'type x)")) };
    let x = match x {
        Value::Vector(list) if list.dtype() == DataType::Any => {
            enlist(&list.iter().collect::<Vec<_>>()).into()
        }
        other => other.clone(),
    };
    session.elementwise(Term::Cast(data_type(name, ErrorKind::Domain)?), &[x])
}

fn at(_: &mut Session, args: &[Value]) -> Result<Value> {
    match args {
        [Value::Table(table), Value::Sym(name)] => match table.position(name) {
            Some(position) => Ok(table.columns()[position].clone().into()),
            None => bail!(
                Domain,
                "{}",
                unknown_column(name, table.fields().iter().map(|field| &field.name)).message()
            ),
        },
        [Value::Vector(items), index] if let Some(index) = index.as_i64() => {
            let item = usize::try_from(index).ok().and_then(|index| items.get(index));
            Ok(item.unwrap_or(Value::Null(items.dtype())))
        }
        _ => Err(usage("(at table 'column)` or `(at vector index)")),
    }
}

fn cols(_: &mut Session, args: &[Value]) -> Result<Value> {
    let [Value::Table(table)] = args else { return Err(usage("(cols table)")) };
    Ok(Value::Vector(table.fields().iter().map(|field| field.name.clone()).collect()))
}

fn count(_: &mut Session, args: &[Value]) -> Result<Value> {
    let count = match args {
        [Value::Vector(items)] => items.len(),
        [Value::Table(table)] => table.len(),
        [Value::Dict(dict)] => dict.keys().len(),
        [Value::Str(text)] => text.len(),
        [_] => 1,
        _ => bail!(Arity, "`count` takes 1 argument, not {}", args.len()),
    };
    Ok(Value::I64(count as i64))
}

/// A column of the items' one type, where `i64` joins `f64`; failing that, a list.
fn enlist(items: &[Value]) -> Column {
    let is_number = |item: &Value| matches!(item.dtype(), DataType::I64 | DataType::F64);
    let widen =
        items.iter().all(is_number) && items.iter().any(|item| item.dtype() == DataType::F64);
    let items: Vec<Value> =
        items.iter().map(|item| if widen { item.as_f64().into() } else { item.clone() }).collect();
    let shared = items
        .first()
        .map(Value::dtype)
        .filter(|&dtype| items.iter().all(|item| item.dtype() == dtype));
    let dtype = shared.filter(|&dtype| dtype != DataType::Null).unwrap_or(DataType::Any);
    Column::from_values(dtype, items).expect("the items have the column's type")
}

fn format(args: &[Value]) -> Result<String> {
    let [Value::Str(template), args @ ..] = args else {
        return Err(usage("(format \"text\" x ..)"));
    };
    let (mut text, mut pieces) = (String::new(), template.splitn(args.len() + 1, '%'));
    text.extend(pieces.next());
    pieces
        .zip(args)
        .for_each(|(piece, arg)| write!(text, "{arg:#}{piece}").expect("a string takes any write"));
    Ok(text)
}

fn println(session: &mut Session, args: &[Value]) -> Result<Value> {
    let line = match args {
        [Value::Str(template), ..] if template.contains('%') => format(args)?,
        _ => args.iter().map(|arg| format!("{arg:#}")).collect::<Vec<_>>().join(" "),
    };
    writeln!(session.output, "{line}")
        .map_err(|cause| RayError::caused_by(ErrorKind::Io, "cannot print", cause))?;
    Ok(Value::NULL)
}

fn table(_: &mut Session, args: &[Value]) -> Result<Value> {
    let [Value::Vector(names), Value::Vector(columns)] = args else {
        return Err(usage("(table names columns)"));
    };
    let columns = columns.iter().map(|column| match column {
        Value::Vector(list) if list.dtype() == DataType::Any => {
            enlist(&list.iter().collect::<Vec<_>>()).into()
        }
        other => other,
    });
    Table::new(&texts(names)?, &columns.collect::<Vec<_>>()).map(Value::from)
}

/// The first `n`, or the last `-n`, cycling past the end.
fn take(session: &mut Session, args: &[Value]) -> Result<Value> {
    let ([x, _], Some(n)) = (args, args.get(1).and_then(Value::as_i64)) else {
        return Err(usage("(take x n)"));
    };
    let ctx = session.options.context();
    let cycle = |items: &Column| {
        let (len, count) = (items.len(), n.unsigned_abs() as usize);
        if count <= len {
            return Ok(items.slice(if n < 0 { len - count..len } else { 0..count }));
        }
        if len == 0 {
            bail!(Length, "cannot take {count} items from none");
        }
        let first = if n < 0 { len - count % len } else { 0 };
        crate::exec::gather(
            &ctx,
            items,
            &Column::from_fn(&ctx, count, |i| ((first + i) % len) as i64)?,
        )
    };
    Ok(match x {
        Value::Vector(items) => cycle(items)?.into(),
        Value::Table(table) => {
            let columns = table.fields().iter().zip(table.columns());
            let columns = columns.map(|(field, column)| Ok((field.name.clone(), cycle(column)?)));
            Value::Table(Frame::new(columns.collect::<Result<Vec<_>>>()?)?)
        }
        Value::Str(_) | Value::Dict(_) => return Err(usage("(take vector n)` or `(take table n)")),
        atom => cycle(&enlist(std::slice::from_ref(atom)))?.into(),
    })
}

fn til(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (1, Some(n)) = (args.len(), args.first().and_then(Value::as_i64)) else {
        return Err(usage("(til n)"));
    };
    let n = usize::try_from(n).map_err(|_| error!(Domain, "`til` needs a count, not {n}"))?;
    Column::from_fn(&session.options.context(), n, |i| i as i64).map(Value::Vector)
}

fn type_of(_: &mut Session, args: &[Value]) -> Result<Value> {
    let name = match args {
        [Value::Vector(items)] if items.dtype().is_atom() => items.dtype().name().to_uppercase(),
        [Value::Vector(_)] => "LIST".into(),
        [Value::Dict(_)] => "DICT".into(),
        [Value::Table(_)] => "TABLE".into(),
        [atom] => atom.dtype().name().into(),
        _ => bail!(Arity, "`type` takes 1 argument, not {}", args.len()),
    };
    Ok(Value::Sym(name.into()))
}
