//! Plain files and CSV.

use std::io::Write;
use std::path::Path;

use super::arguments::{self, expected, string, symbol, symbols, vector};
use super::natives;
use crate::data::{Column, DataType, Sym, Value};
use crate::lang::{Access, Script, Session};
use crate::plan::suggestion;
use crate::query::{CsvOptions, Store};
use crate::runtime::{ErrorKind, RayError, Result, bail, error};
use crate::store::{csv, destination, file};

natives! {
    "load" [1] load, "`(load path)`: evaluates a script, and gives its last value.";
    "read" [1] |session, args| file::text(readable(session, &args[0])?).map(Value::from), "`(read path)`: a file's text.";
    "read-bytes" [1] read_bytes, "`(read-bytes path)`: a file's bytes.";
    "write" [2] |session, args| write(session, &args[0], string(&args[1])?.as_bytes()), "`(write path text)`: replaces a file.";
    "write-bytes" [2] |session, args| write(session, &args[0], bytes(&args[1])?), "`(write-bytes path bytes)`: replaces a file.";
    ".csv.read" [1 to 4] read_csv, "`(.csv.read [[names] types] path [options])`: a table from a CSV file.";
    "read-csv" [1 to 4] read_csv, "`(read-csv [[names] types] path [options])`: the same as `.csv.read`.";
    ".csv.write" [2 to 3] write_csv, "`(.csv.write t path [options])`: replaces a CSV file.";
    "write-csv" [2 to 3] write_csv, "`(write-csv t path [options])`: the same as `.csv.write`.";
    ".csv.splayed" [2 to 5] csv_splayed, "`(.csv.splayed [[names] types] path dir [options])`: streams a CSV file into a splayed table, and opens that.";
    ".csv.parted" [3 to 7] csv_parted, "`(.csv.parted [[names] types] path [split] root 'name [options])`: streams a CSV file into a parted table, and opens that; split is a column or a count of rows.";
}

/// The rows of a partition, when a CSV file is split by count.
const PARTITION_ROWS: usize = 1 << 20;

pub(super) fn readable<'p>(session: &Session, path: &'p Value) -> Result<&'p Path> {
    let path = Path::new(string(path)?);
    if session.files >= Access::Read {
        Ok(path)
    } else {
        bail!(Io, "this session may not read files")
    }
}

pub(super) fn writable<'p>(session: &Session, path: &'p Value) -> Result<&'p Path> {
    let path = Path::new(string(path)?);
    if session.files >= Access::Write {
        Ok(path)
    } else {
        bail!(Io, "this session may not write files")
    }
}

pub(super) fn bytes(value: &Value) -> Result<&[u8]> {
    match vector(value) {
        Ok(items) if items.is_empty() => Ok(&[]),
        Ok(items) if items.dtype() == DataType::U8 => items.as_slice(),
        _ => Err(expected("a vector of bytes", value)),
    }
}

fn load(session: &mut Session, args: &[Value]) -> Result<Value> {
    let script = Script::read(readable(session, &args[0])?)?;
    session.eval_all(script)
}

fn read_bytes(session: &mut Session, args: &[Value]) -> Result<Value> {
    let path = readable(session, &args[0])?;
    let failed = |cause| {
        RayError::caused_by(ErrorKind::Io, format!("cannot read {}", path.display()), cause)
    };
    session.reserve(path.metadata().map_err(failed)?.len() as usize, 1)?;
    std::fs::read(path).map(|bytes| Column::from(bytes).into()).map_err(failed)
}

fn write(session: &Session, path: &Value, bytes: &[u8]) -> Result<Value> {
    let path = writable(session, path)?;
    let failed = |cause| {
        RayError::caused_by(ErrorKind::Io, format!("cannot write {}", path.display()), cause)
    };
    destination::with_file(path, &failed, |out| out.write_all(bytes).map_err(failed))
        .map(|()| Value::I64(0))
}

/// The options that a last argument gives, and the arguments before it.
fn with_options(args: &[Value]) -> Result<(CsvOptions, &[Value])> {
    const NAMES: [&str; 10] = [
        "delimiter",
        "header",
        "nulls",
        "skip_lines",
        "decimal_comma",
        "day_first",
        "skip_footer",
        "skip_empty_rows",
        "encoding",
        "formula_guard",
    ];
    let Some((Value::Dict(dict), rest)) = args.split_last() else {
        return Ok((CsvOptions::new(), args));
    };
    let mut options = CsvOptions::new();
    for (name, value) in symbols(&dict.keys().clone().into())?.into_iter().zip(dict.values().iter())
    {
        let flag = || {
            if let Value::B8(flag) = value {
                Ok(flag)
            } else {
                Err(expected("true or false", &value))
            }
        };
        options = match name.as_str() {
            "delimiter" => options.delimiter(
                string(&value)?
                    .parse()
                    .map_err(|_| error!(Domain, "a delimiter is one character, not {value}"))?,
            ),
            "header" => options.header(flag()?),
            "nulls" => {
                let all = arguments::as_vector(&value)
                    .map_or(vec![value.clone()], |all| all.iter().collect());
                options.nulls(all.iter().map(string).collect::<Result<Vec<_>>>()?)
            }
            "skip_lines" => options.skip_lines(count(&value, 0)?),
            "decimal_comma" => options.decimal_comma(flag()?),
            "day_first" => options.day_first(flag()?),
            "skip_footer" => options.skip_footer(count(&value, 0)?),
            "skip_empty_rows" => options.skip_empty_rows(flag()?),
            "encoding" => options.encoding(string(&value)?),
            "formula_guard" => options.formula_guard(flag()?),
            _ => bail!(
                Domain,
                "there is no CSV option `{name}`{}",
                suggestion(&name, NAMES.into_iter())
            ),
        };
    }
    Ok((options, rest))
}

pub(super) fn count(value: &Value, least: usize) -> Result<usize> {
    let count = usize::try_from(arguments::integer(value)?).ok().filter(|&count| count >= least);
    count.ok_or_else(|| error!(Domain, "expected a count of at least {least}, found {value}"))
}

/// Takes `[[names] types] path` from the front of the arguments, and options from their end.
fn csv_source<'a>(
    session: &Session,
    args: &'a [Value],
) -> Result<(&'a Path, CsvOptions, &'a [Value])> {
    let (mut options, args) = with_options(args)?;
    let lists = args.iter().take(2).take_while(|arg| arguments::as_vector(arg).is_some()).count();
    let (lists, [path, rest @ ..]) = args.split_at(lists) else {
        bail!(Domain, "expected the path of a CSV file")
    };
    if let [.., types] = lists {
        let dtype = |name: Sym| {
            DataType::from_name(&name).ok_or_else(|| error!(Type, "there is no type `{name}`"))
        };
        options =
            options.types(symbols(types)?.into_iter().map(dtype).collect::<Result<Vec<_>>>()?);
    }
    if let [names, _] = lists {
        options = options.names(symbols(names)?);
    }
    Ok((readable(session, path)?, options, rest))
}

fn read_csv(session: &mut Session, args: &[Value]) -> Result<Value> {
    match csv_source(session, args)? {
        (path, options, []) => csv::read(session.context(), path, &options).map(Value::Table),
        (.., [extra, ..]) => Err(expected("a dict of options", extra)),
    }
}

fn write_csv(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (table, path) = (arguments::table(&args[0])?, writable(session, &args[1])?);
    match with_options(&args[2..])? {
        (options, []) => {
            csv::write(session.context(), table, path, &options).map(|()| Value::I64(0))
        }
        (_, [extra, ..]) => Err(expected("a dict of options", extra)),
    }
}

fn csv_splayed(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (path, options, [dir]) = csv_source(session, args)? else {
        bail!(Domain, "expected one directory after the CSV file")
    };
    let store = Store::splayed(writable(session, dir)?).with_options(session.options.clone());
    store.save_csv(path, &options)?;
    store.open().map(Value::from)
}

fn csv_parted(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (path, options, [split @ .., root, name]) = csv_source(session, args)? else {
        bail!(Domain, "expected a root and a name after the CSV file")
    };
    let store = Store::parted(writable(session, root)?, symbol(name)?)
        .with_options(session.options.clone());
    match split {
        [] => store.clone().by("part").save_csv_numbered(path, &options, PARTITION_ROWS),
        [column] if let Some(column) = column.as_sym() => {
            store.clone().by(column).save_csv(path, &options)
        }
        [rows] => store.clone().by("part").save_csv_numbered(path, &options, count(rows, 1)?),
        _ => bail!(Domain, "expected one column or count of rows to split the CSV file by"),
    }?;
    store.open().map(Value::from)
}
