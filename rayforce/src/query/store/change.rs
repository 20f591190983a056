//! The kinds of write, as queries whose results go into a transaction.

use std::path::Path;

use rayforce_syntax::Builtin;

use super::partitions::split;
use super::{BATCH_ROWS, Untyped};
use crate::data::{Column, DataType, Field, Frame, Sym, Value, ranges};
use crate::exec::vectors;
use crate::plan::{Expr, Relation, Select, Step, unknown_column};
use crate::query::CsvOptions;
use crate::runtime::{Result, bail, error};
use crate::store::tables::{Heading, Key, Transaction};
use crate::store::{csv, views};

pub(super) struct Change<'c> {
    pub(super) store: &'c Untyped,
    pub(super) transaction: Transaction<'c>,
    pub(super) only: Option<Key>,
    /// Whether nothing of an old table remains, and no rows have come yet.
    pub(super) is_new: bool,
}

fn lacks(frame: &Frame) -> impl Fn(&&Heading) -> bool {
    |heading| frame.position(&heading.name).is_none()
}

impl Change<'_> {
    fn run(&self, relation: &Relation) -> Result<Frame> {
        self.store.options.run(relation)
    }

    /// The rows, as the row type has them.
    pub(super) fn rows(&self) -> Result<Frame> {
        self.store.view(self.transaction.frame(self.only)?)
    }

    /// The column of `rows` that a parted table is split by.
    fn key(&self, rows: &Frame) -> Result<Option<Heading>> {
        let (place, stated) = (&self.store.place, self.store.key.as_deref());
        let stored = self.transaction.key();
        let name = match (stated, &stored) {
            _ if !place.is_parted() => return Ok(None),
            (Some(name), Some(key)) if !self.is_new && key.name != name => {
                bail!(Schema, "the {place} is parted by `{}`, not by `{name}`", key.name)
            }
            (Some(name), _) => name,
            (None, Some(key)) => &key.name,
            (None, None) => ["date", "part"]
                .into_iter()
                .find(|name| rows.position(name).is_some())
                .ok_or_else(|| {
                    error!(
                        Schema,
                        "the rows have no `date` or `part`, so name the column to part them by"
                    )
                })?,
        };
        let names = rows.fields().iter().map(|field| &field.name);
        let key = Heading::of(
            &rows.fields()[rows.position(name).ok_or_else(|| unknown_column(name, names))?],
        );
        match stored.clone().filter(|_| !self.is_new) {
            None if key.dtype != DataType::Date
                && (!key.dtype.is_integer() || key.dtype == DataType::B8) =>
            {
                bail!(
                    Schema,
                    "a table is parted by a date or an integer, but `{name}` is `{}`",
                    key.dtype
                )
            }
            stored => Ok(Some(stored.unwrap_or(key))),
        }
    }

    /// `rows` with the types of the stored columns, in a frame for each partition.
    fn fitted(&mut self, rows: &Frame) -> Result<Vec<(Option<Key>, Frame)>> {
        let (key, mut columns) = (self.key(rows)?, self.transaction.columns()?.unwrap_or_default());
        let stored = |name: &Sym| key.iter().chain(&columns).find(|heading| heading.name == *name);
        let added = rows.fields().iter().filter(|field| stored(&field.name).is_none());
        let added: Vec<Heading> = added.map(Heading::of).collect();
        if let (Some(added), Some(lacking)) = (added.first(), columns.iter().find(lacks(rows))) {
            bail!(
                Schema,
                "the rows have a new column `{}`, but lack the stored `{}`",
                added.name,
                lacking.name
            );
        }
        let fit = |Field { name, ty }: &Field| match stored(name)
            .map_or(ty.dtype, |heading| heading.dtype)
        {
            to if to == ty.dtype || to == DataType::Null => Ok((name.clone(), Expr::name(name))),
            to if rayforce_syntax::can_assign(ty.dtype, to) => {
                Ok((name.clone(), Expr::name(name).cast(to)))
            }
            to => bail!(Schema, "the stored column `{name}` holds `{to}`, not `{}`", ty.dtype),
        };
        let outputs = rows.fields().iter().map(fit).collect::<Result<_>>()?;
        let rows = self.run(
            &Relation::scan(rows.clone())
                .then(Step::Select(Select { outputs, ..Select::default() })),
        )?;
        self.is_new = false;
        let Some(key) = key else { return Ok(vec![(None, rows)]) };

        let parts = split(&self.store.options, &rows, &key.name)?;
        if let Some((only, (other, _))) =
            self.only.zip(parts.iter().find(|(key, _)| *key != self.only))
        {
            bail!(
                Domain,
                "a row of {} does not belong in the partition {only}",
                other.unwrap_or(only)
            );
        }
        columns.extend(added);
        self.transaction.declare(key, columns);
        Ok(parts)
    }

    pub(super) fn add(&mut self, rows: &Frame) -> Result<()> {
        // A table that is not in memory may not fit there.
        let batch = if rows.unread().is_some() { 4 * BATCH_ROWS } else { rows.len().max(1) };
        for batch in ranges(0..rows.len(), batch).chain((rows.len() == 0).then_some(0..0)) {
            for (key, rows) in self.fitted(&rows.rows(batch)?)? {
                self.transaction.append(key, &rows)?;
            }
        }
        Ok(())
    }

    pub(super) fn add_csv(&mut self, path: &Path, options: &CsvOptions) -> Result<()> {
        let (store, wanted) = (self.store, self.store.row_type.map(|row_type| (row_type.fields)()));
        csv::batches(
            store.options.context(),
            path,
            options,
            wanted.as_deref(),
            BATCH_ROWS,
            &mut |rows| self.add(&rows),
        )
    }

    /// Adds a CSV file's rows in the partitions 0, 1 and so on, of `size` rows each.
    pub(super) fn add_numbered(
        &mut self,
        path: &Path,
        options: &CsvOptions,
        size: usize,
    ) -> Result<()> {
        let (ctx, mut done) = (self.store.options.context(), 0);
        csv::batches(ctx, path, options, None, BATCH_ROWS, &mut |rows| {
            let part = Column::from_fn(&ctx, rows.len(), |row| ((done + row) / size) as i64)?;
            done += rows.len();
            let named = rows
                .fields()
                .iter()
                .map(|field| field.name.clone())
                .zip(rows.held().iter().cloned());
            self.add(&Frame::new([("part".into(), part)].into_iter().chain(named))?)
        })
    }

    pub(super) fn upsert(&mut self, keys: &[Sym], rows: &Frame) -> Result<()> {
        let parted_by = self.key(rows)?.map(|key| key.name);
        if let Some(name) = parted_by.as_ref().filter(|name| !keys.contains(name)) {
            bail!(
                Domain,
                "the keys of an upsert must include `{name}`, which the table is parted by"
            );
        }
        let parts = self.fitted(rows)?;
        for (key, rows) in parts {
            // This makes the table, or the partition's share of any new columns.
            self.transaction.append(key, &rows.rows(0..0)?)?;
            let old = self.transaction.frame(key)?;
            let mut new = Relation::scan(rows.clone());
            if let Some((name, key)) = parted_by.clone().zip(key) {
                let value = key.value(old.fields()[0].ty.dtype).unwrap_or(Value::NULL);
                new = with_column(new, name, value);
            }
            let added = rows.fields().iter().filter(|field| {
                old.position(&field.name)
                    .is_none_or(|at| old.fields()[at].ty.dtype == DataType::Null)
            });
            let old = added.fold(Relation::scan(old.clone()), with_nulls);
            let result = self.run(&Relation::new(Step::Upsert(keys.to_vec()), vec![old, new]))?;
            self.transaction.replace(key, &result.without(parted_by.as_deref())?)?;
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, conditions: &[Expr]) -> Result<()> {
        let Some(condition) =
            conditions.iter().cloned().reduce(|a, b| Expr::call(Builtin::And, vec![a, b]))
        else {
            bail!(Domain, "`delete` needs a `where:`")
        };
        let (ctx, stored, rows) =
            (self.store.options.context(), self.transaction.frame(self.only)?, self.rows()?);
        let longest = rows.fields().iter().map(|field| field.name.len()).max();
        let name = Sym::from("#".repeat(longest.unwrap_or(0) + 1));
        let numbered = views::numbered(&rows, &name).unwrap_or(rows);
        let select = Select {
            filters: vec![condition],
            outputs: vec![(name.clone(), Expr::name(name))],
            ..Select::default()
        };
        let doomed = self.run(&Relation::scan(numbered).then(Step::Select(select)))?;
        let mut doomed = doomed.column(0)?.as_slice::<i64>()?;

        let parted_by = self.transaction.key().map(|key| key.name);
        for (key, index, rows) in self.transaction.segments(self.only).into_iter().rev() {
            let here = doomed
                .split_off(doomed.partition_point(|&row| (row as usize) < rows.start)..)
                .unwrap_or_default();
            if here.is_empty() {
                continue;
            }
            // A segment that goes whole is not read.
            let old = stored
                .rows(if here.len() == rows.len() { 0..0 } else { rows.clone() })?
                .without(parted_by.as_deref())?;
            let mut here = here.iter().map(|&row| row as usize - rows.start).peekable();
            let kept = (0..rows.len()).filter(|&row| here.next_if_eq(&row).is_none());
            let kept: Column = kept.map(|row| row as i64).collect::<Vec<_>>().into();
            let columns = old.held().iter().map(|column| vectors::gather(&ctx, column, &kept));
            let new = Frame::from_parts(
                old.fields().clone(),
                columns.collect::<Result<_>>()?,
                kept.len(),
            );
            self.transaction.replace_segment(key, index, &new)?;
        }
        Ok(())
    }

    pub(super) fn become_result(&mut self, query: &Relation) -> Result<()> {
        let result = self.run(query)?;
        if let Some(lost) =
            self.transaction.columns()?.unwrap_or_default().iter().find(lacks(&result))
        {
            bail!(Schema, "the change would lose the stored column `{}`", lost.name);
        }
        let parts = self.fitted(&result)?;
        let is_emptied = |key: &Option<Key>| {
            (self.only.is_none() || *key == self.only)
                && parts.binary_search_by_key(key, |(key, _)| *key).is_err()
        };
        for key in self.transaction.keys().into_iter().filter(is_emptied).collect::<Vec<_>>() {
            self.transaction.clear(key)?;
        }
        parts.iter().try_for_each(|(key, rows)| self.transaction.replace(*key, rows))
    }
}

fn with_column(rows: Relation, name: Sym, value: Value) -> Relation {
    let assignments = vec![(name, Expr::literal(value))];
    rows.then(Step::Update(crate::plan::Update { assignments, ..Default::default() }))
}

fn with_nulls(rows: Relation, field: &Field) -> Relation {
    with_column(rows, field.name.clone(), Value::Null(field.ty.dtype))
}
