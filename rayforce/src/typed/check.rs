//! From columns known at run time to a row type.

use std::sync::Arc;

use rayforce_syntax::Builtin;

use super::Record;
use super::record::declared;
use super::shape::Shape;
use crate::data::{Column, ColumnType, DataType, Field, Frame, Sym, Value};
use crate::kernel::UserFunction;
use crate::plan::{Expr, Term, unknown_column};
use crate::query::{Query, Table};
use crate::runtime::{Result, bail};
use crate::store::views;

impl Table {
    /// The same rows as a table of `S`. Columns are found by name, and others are left out. A
    /// column is widened if that loses nothing, and symbols and strings stand for each other.
    ///
    /// Fails with [`ErrorKind::Schema`](crate::ErrorKind::Schema), naming the column, if one is
    /// missing, has another type, or holds a null or a value that its field cannot.
    ///
    /// ```
    /// use rayforce::{Table, Value};
    ///
    /// #[derive(Table)]
    /// struct Order { qty: u16 }
    ///
    /// let loaded = Table::new(&["qty"], &[Value::vec(&[3_i32, -1])])?;
    /// assert_eq!(
    ///     loaded.typed::<Order>().unwrap_err().message(),
    ///     "row 1 of the column `qty` holds -1, which is not from 0 to 65535"
    /// );
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn typed<S: Record>(&self) -> Result<Table<S>> {
        conform_table(self, S::fields(), S::SHAPES).map(Table::from_frame)
    }
}

impl Query {
    /// The same query with rows of type `S`, by the rules of [`Table::typed`]. Names and types are
    /// checked now; nulls and values are checked as the query runs.
    pub fn typed<S: Record>(&self) -> Result<Query<S>> {
        let query = conform_query(self, &S::fields(), S::SHAPES)?;
        Ok(Query::from_relation(query.relation().clone()))
    }
}

fn conform_table(table: &Table, wanted: Vec<Field>, shapes: &[Shape]) -> Result<Frame> {
    let column = |(field, shape): (&Field, &Shape)| {
        _ = convert(table.fields(), field)?;
        let column = converted(table.column(&field.name)?.clone(), shape)?;
        match first_misfit(&column, shape) {
            Some((row, misfit)) => {
                bail!(Schema, "row {row} of the column `{}` holds {misfit}", field.name)
            }
            None => Ok(column),
        }
    };
    let columns = wanted.iter().zip(shapes).map(column).collect::<Result<_>>()?;
    Ok(declared(wanted, columns))
}

/// Like [`Table::typed`], but the values of a table in files are checked only as they are read.
pub(super) fn conform_unread(
    frame: &Frame,
    wanted: Vec<Field>,
    shapes: &'static [Shape],
) -> Result<Frame> {
    let Some(unread) = frame.unread() else {
        return conform_table(&frame.clone().into(), wanted, shapes);
    };
    let position = |(field, shape): (&Field, &Shape)| {
        let (name, (found, _)) = (&field.name, convert(frame.fields(), field)?);
        match shape.misfit(&Value::NULL).filter(|_| found.nullable && unread.source.counts_nulls())
        {
            Some(misfit) => bail!(Schema, "the column `{name}` holds {misfit}"),
            None => Ok(frame.position(name).unwrap_or_default()),
        }
    };
    let positions = wanted.iter().zip(shapes).map(position).collect::<Result<_>>()?;
    let names: Vec<Sym> = wanted.iter().map(|field| field.name.clone()).collect();
    let conform = move |at: usize, column| {
        let column = converted(column, &shapes[at])?;
        match first_misfit(&column, &shapes[at]) {
            Some((_, misfit)) => bail!(Schema, "the column `{}` holds {misfit}", names[at]),
            None => Ok(column),
        }
    };
    Ok(views::conformed(frame, unread, wanted, positions, Box::new(conform)))
}

fn converted(column: Column, shape: &Shape) -> Result<Column> {
    if column.dtype() == shape.dtype {
        return Ok(column);
    }
    let cast = Table::from_columns([("x", column)])?
        .query()
        .select([("x", Expr::name("x").cast(shape.dtype))]);
    cast.run()?.column("x").cloned()
}

fn first_misfit(column: &Column, shape: &Shape) -> Option<(usize, String)> {
    let misfit = |(row, value)| Some((row, shape.misfit(&value)?));
    (!shape.surely_fits(column)).then(|| column.iter().enumerate().find_map(misfit))?
}

fn conform_query(query: &Query, wanted: &[Field], shapes: &[Shape]) -> Result<Query> {
    let fields = query.fields()?;
    let output = |(field, shape): (&Field, &Shape)| {
        let (found, mut value) = convert(&fields, field)?;
        if shape.is_limited() {
            value = checked(&field.name, *shape, value, shape.dtype, |value| value);
        }
        if found.nullable && !shape.nullable {
            // A function never sees a null, so this one is called on the test for it.
            let is_null = Expr::name(&field.name).is_null();
            let refusal =
                checked(&field.name, *shape, is_null.clone(), DataType::B8, |_| Value::NULL);
            value = Expr::call(Builtin::If, vec![is_null, refusal, value.must()]);
        }
        Ok((field.name.clone(), value))
    };
    Ok(query.select(wanted.iter().zip(shapes).map(output).collect::<Result<Vec<_>>>()?))
}

/// Gives the `subject` of each value of `arg`, and fails the query if that does not fit `shape`.
fn checked(
    name: &Sym,
    shape: Shape,
    arg: Expr,
    dtype: DataType,
    subject: fn(Value) -> Value,
) -> Expr {
    let column = name.clone();
    let function = UserFunction {
        name: "check".into(),
        params: vec![dtype],
        result: ColumnType { nullable: false, ..shape.column_type() },
        body: Box::new(move |args, lane| {
            let value = subject(args[0].value(lane, dtype));
            match shape.misfit(&value) {
                Some(misfit) => bail!(Schema, "the column `{column}` holds {misfit}"),
                None => Ok(value),
            }
        }),
    };
    Expr::new(Term::Function(Arc::new(function)), vec![arg])
}

/// The type of the column for `wanted`, and that column in the wanted type.
fn convert(fields: &[Field], wanted: &Field) -> Result<(ColumnType, Expr)> {
    let Field { name, ty: ColumnType { dtype: to, .. } } = wanted;
    let Some(found) = fields.iter().find(|field| field.name == *name) else {
        return Err(unknown_column(name, fields.iter().map(|field| &field.name)));
    };
    match found.ty.dtype {
        from if from == *to => Ok((found.ty, Expr::name(name))),
        from if widens(from, *to) => Ok((found.ty, Expr::name(name).cast(*to))),
        from => bail!(Schema, "the column `{name}` is `{from}`, but its field needs `{to}`"),
    }
}

/// Whether every value of `from` has an equal in `to`.
fn widens(from: DataType, to: DataType) -> bool {
    use DataType::*;
    match from {
        Null => to.is_atom(),
        U8 => matches!(to, I16 | I32 | I64 | U64 | F32 | F64),
        I16 => matches!(to, I32 | I64 | F32 | F64),
        I32 => matches!(to, I64 | F64),
        F32 => to == F64,
        Decimal(scale) => matches!(to, Decimal(finer) if finer > scale),
        Time => to == Timespan,
        Sym | Str => to.is_text(),
        _ => false,
    }
}
