//! `update`, `delete`, `insert` and `upsert`, on a table or on the global that a symbol names.

use rayforce_syntax::{self as syntax, Argument, ByteSpan, Name};

use super::exprs::Rows;
use super::{Lowered, Lowering, refuse_into};
use crate::data::{Column, DataType, Field, Frame, Sym, Value};
use crate::lang::{Node, functions};
use crate::plan::{Relation, Step, Update};
use crate::runtime::{Result, bail};

impl Lowering<'_> {
    fn change(
        &mut self,
        target: Lowered,
        change: impl FnOnce(&mut Self, Relation) -> Result<Relation>,
    ) -> Result<Lowered> {
        let (table, name) = match target {
            Lowered::Rows(relation) => (relation, None),
            Lowered::Value(value) => (self.table(&value)?, value.as_sym().cloned()),
        };
        let changed = change(self, table)?;
        let Some(name) = name else { return Ok(Lowered::Rows(changed)) };
        let table = self.session.options.run(&changed)?;
        self.session.set(&name, Value::Table(table));
        Ok(Lowered::Value(Value::Sym(name)))
    }

    pub(super) fn update(&mut self, update: &syntax::Update<'_, ByteSpan>) -> Result<Lowered> {
        refuse_into(update.into)?;
        let target = self.form(update.from)?;
        self.change(target, |this, table| {
            let all = Rows::of(&table);
            let rows = Rows {
                kept: this.exprs(&update.filters, &all)?,
                by: this.keys(&update.by, &all)?,
                ..all
            };
            let assignments = this.named(&update.assignments, &rows)?;
            let by = rows.by.into_iter().map(|(_, key)| key).collect();
            Ok(table.then(Step::Update(Update { filters: rows.kept, by, assignments })))
        })
    }

    pub(super) fn delete(&mut self, delete: &syntax::Delete<'_, ByteSpan>) -> Result<Lowered> {
        let target = self.form(delete.from)?;
        self.change(target, |this, table| {
            let filters = this.exprs(&delete.filters, &Rows::of(&table))?;
            Ok(table.then(Step::Delete(filters)))
        })
    }

    pub(super) fn insert(&mut self, table: &Node, rows: &Node) -> Result<Lowered> {
        match self.form(table)? {
            Lowered::Value(target) if !functions::is_table(self.session, &target) => {
                let item = self.value(rows)?;
                functions::insert(self.session, &[target, item]).map(Lowered::Value)
            }
            target => self.change(target, |this, table| {
                let rows = this.new_rows(&table, rows)?;
                Ok(Relation::new(Step::Union { by_name: true }, vec![table, rows]))
            }),
        }
    }

    pub(super) fn upsert(
        &mut self,
        table: &Node,
        keys: &Argument<'_, ByteSpan, Vec<Name<'_, ByteSpan>>>,
        rows: &Node,
    ) -> Result<Lowered> {
        let target = self.form(table)?;
        self.change(target, |this, table| {
            let keys = match keys {
                Argument::Computed(node) => {
                    let (keys, fields) = (this.value(node)?, this.session.options.fields(&table)?);
                    match keys.as_i64().map(|count| {
                        fields.get(..usize::try_from(count).ok()?).filter(|keys| !keys.is_empty())
                    }) {
                        Some(Some(keys)) => keys.iter().map(|field| field.name.clone()).collect(),
                        Some(None) => bail!(
                            Domain,
                            "the key is the first 1 to {} columns, not {keys}",
                            fields.len()
                        ),
                        None => functions::symbols(&keys)?,
                    }
                }
                written => this.names(written)?,
            };
            let rows = this.new_rows(&table, rows)?;
            Ok(Relation::new(Step::Upsert(keys), vec![table, rows]))
        })
    }

    /// A table, a dict by name, or a list in column order.
    fn new_rows(&mut self, table: &Relation, rows: &Node) -> Result<Relation> {
        let rows = match self.form(rows)? {
            Lowered::Rows(relation) => return Ok(relation),
            Lowered::Value(Value::Table(frame)) => return Ok(Relation::scan(frame)),
            Lowered::Value(value) => value,
        };
        let fields = self.session.options.fields(table)?;
        let (names, values) = match &rows {
            Value::Dict(dict) => (functions::symbols(&dict.keys().clone().into())?, dict.values()),
            Value::Vector(values) if values.len() == fields.len() => {
                (fields.iter().map(|field| field.name.clone()).collect(), values)
            }
            Value::Vector(values) => {
                bail!(Domain, "{} values do not fit {} columns", values.len(), fields.len())
            }
            other => bail!(
                Type,
                "expected a list, a dict or a table of rows, found `{}`",
                functions::type_name(other)
            ),
        };
        Ok(Relation::scan(frame_of(self.session, &fields, names, values.iter().collect())?))
    }
}

/// Vectors give a row for each item, and an atom repeats. A vector for a list column is one cell,
/// unless the other columns have vectors too.
fn frame_of(
    session: &mut crate::lang::Session,
    fields: &[Field],
    names: Vec<Sym>,
    values: Vec<Value>,
) -> Result<Frame> {
    let dtype = |name: &Sym| {
        fields
            .iter()
            .find(|field| field.name == *name)
            .map_or(DataType::Null, |field| field.ty.dtype)
    };
    let is_list = |name: &Sym| matches!(dtype(name), DataType::Any | DataType::List(_));
    let plain = names.iter().zip(&values).filter(|(name, _)| !is_list(name));
    let count = plain.filter_map(|(_, value)| functions::as_vector(value)).map(Column::len).next();
    let columns = names.iter().zip(values).map(|(name, value)| {
        let cells = match functions::as_vector(&value).zip(count) {
            Some((items, count)) if items.len() != count => {
                bail!(Length, "`{name}` has {} new values, not {count}", items.len())
            }
            Some((items, _))
                if items.dtype().is_atom()
                    && !is_list(name)
                    && items.null_count() < items.len() =>
            {
                return Ok((name.clone(), items.clone()));
            }
            Some((items, _)) => items.iter().collect(),
            None => {
                session.reserve(count.unwrap_or(1), size_of::<Value>())?;
                vec![value; count.unwrap_or(1)]
            }
        };
        let column = match is_list(name) || cells.iter().all(Value::is_null) {
            true => Column::from_values(dtype(name), cells)?,
            false => functions::enlist(cells),
        };
        Ok((name.clone(), column))
    });
    Frame::new(columns.collect::<Result<Vec<_>>>()?)
}

/// Lets `ungroup` flatten a stored table's lists whose cells are of mixed types.
pub(super) fn with_typed_lists(relation: Relation) -> Result<Relation> {
    let Step::Scan(frame) = relation.step() else { return Ok(relation) };
    if frame.fields().iter().all(|field| field.ty.dtype != DataType::Any) {
        return Ok(relation);
    }
    let columns = frame.fields().iter().zip(frame.columns()?).map(|(field, column)| {
        let column = match column.dtype() {
            DataType::Any => {
                let cell = |cell: Value| {
                    if let Value::Vector(_) = cell { cell } else { Value::list([cell]) }
                };
                Column::from_values(DataType::Any.list(), column.iter().map(cell))?
            }
            _ => column.clone(),
        };
        Ok((field.name.clone(), column))
    });
    Frame::new(columns.collect::<Result<Vec<_>>>()?).map(Relation::scan)
}
