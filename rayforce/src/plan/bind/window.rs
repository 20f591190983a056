//! Binds `window`, and the running functions wherever they stand.

use rayforce_syntax::{Builtin, Rule};

use super::scope::Scope;
use super::select::check_unique;
use super::{Binder, Rows};
use crate::data::{ColumnType, DataType, Value};
use crate::kernel::exact::Exact;
use crate::plan::{Aggregate, ExprId, Op, Over, Window, WindowFrame};
use crate::runtime::{Result, bail};

impl Binder<'_> {
    pub(super) fn window(&mut self, rows: Rows, window: &Window) -> Result<Rows> {
        check_unique(&window.outputs)?;
        if window.outputs.is_empty() {
            bail!(Domain, "a window needs at least one function");
        }
        let mut scope = Scope::new(self, rows);
        let (partition, order) =
            (scope.keys_on_rows(&window.partition)?, scope.order(&window.order)?);
        scope.over = Over { partition, order, frame: window.frame.clone() };
        scope.may_be_empty = !scope.binder.holds_own_row(&scope.over)?;
        let outputs =
            window.outputs.iter().map(|(name, expr)| Ok((name.clone(), scope.on_rows(expr)?)));
        let (outputs, mut rows) = (outputs.collect::<Result<_>>()?, scope.rows);
        self.compute(&mut rows, outputs)
            .into_iter()
            .for_each(|(name, column)| rows.set(name, column));
        Ok(rows)
    }

    /// Values with the same differences as `x`'s, which overflow only if they do not fit `result`.
    fn subtractable(&mut self, x: ExprId, result: DataType) -> Result<ExprId> {
        match self.plan[x].ty.dtype {
            DataType::Timestamp => Ok(x),
            DataType::U64 => {
                // Less 2^63, every value fits.
                let [half, least] = [Value::U64(1 << 63), Value::I64(i64::MIN)]
                    .map(|value| self.plan.literal_expr(value));
                let is_high = self.call(Builtin::Ge, &[x, half])?;
                let (high, low) =
                    (self.call(Builtin::Subtract, &[x, half])?, self.cast(x, result)?);
                let (high, low) =
                    (self.cast(high, result)?, self.call(Builtin::Add, &[low, least])?);
                self.call(Builtin::If, &[is_high, high, low])
            }
            _ => self.cast(x, result),
        }
    }

    /// Checks a frame, and tells whether every row is in its own.
    fn holds_own_row(&self, over: &Over) -> Result<bool> {
        let (start, end) = match &over.frame {
            WindowFrame::Rows(start, end) => {
                return Ok(start.unwrap_or(0) <= 0 && end.unwrap_or(0) >= 0);
            }
            WindowFrame::Range(start, end) => (start, end),
        };
        let [key] = over.order[..] else {
            bail!(Domain, "a range frame needs exactly one order key")
        };
        let key = self.plan[key.expr].ty.dtype;
        let sign = |offset: &Option<Value>| {
            let Some(offset) = offset else { return Ok(std::cmp::Ordering::Equal) };
            let dtype = offset.dtype();
            let fits = if key.is_temporal() {
                dtype.is_integer() || dtype.is_duration()
            } else {
                key.is_numeric()
                    && Rule::Add.result(&[key, dtype]).is_some_and(DataType::is_numeric)
            };
            match offset
                .word()
                .filter(|_| fits)
                .and_then(|word| Exact::new(dtype, word).compare(Exact::Integer(0)))
            {
                Some(sign) => Ok(sign),
                None => bail!(Type, "{offset} is no distance between two values of `{key}`"),
            }
        };
        Ok(sign(start)?.is_le() & sign(end)?.is_ge())
    }
}

impl Scope<'_, '_> {
    /// Adds a window function to the rows.
    pub(super) fn windowed(
        &mut self,
        builtin: Builtin,
        mut args: Vec<ExprId>,
        frame: WindowFrame,
        ty: ColumnType,
    ) -> Result<ExprId> {
        // The other rows form partitions of their own, which must not raise.
        if let Some(kept) = self.kept {
            let has_setting = builtin.ends_with_setting()
                || matches!(builtin, Builtin::Lag | Builtin::Lead | Builtin::Nth | Builtin::Ntile);
            let values = args.len() - usize::from(has_setting);
            for arg in &mut args[..values] {
                *arg = self.binder.only_if(kept, *arg)?;
            }
        }
        let ty_there = ColumnType { nullable: ty.nullable || self.kept.is_some(), ..ty };
        let column = self.binder.plan.add_column(builtin.name().into(), ty_there);
        let (over, aggregates) =
            (Over { frame, ..self.over.clone() }, vec![Aggregate { column, builtin, args }]);
        self.binder.push(&mut self.rows, Op::Window { over, aggregates });
        let expr = self.binder.plan.column_expr(column);
        self.binder.plan[expr].ty = ty;
        Ok(expr)
    }

    pub(super) fn running(&mut self, builtin: Builtin, mut args: Vec<ExprId>) -> Result<ExprId> {
        use Builtin::*;
        let ty = self.binder.result_type(builtin, &args, false)?;
        let aggregate = match builtin {
            Deltas | Ratios | Differ => return self.against_previous(builtin, args[0], ty),
            _ if let Some(aggregate) = builtin.running_aggregate() => aggregate,
            positional => {
                if let Some(setting) = args.last_mut() {
                    let least = if matches!(builtin, Lag | Lead) { 0 } else { 1 };
                    let count = self.row_count(builtin, *setting, least)?;
                    *setting = self.binder.plan.literal_expr(Value::I64(count));
                }
                return self.windowed(positional, args, self.over.frame.clone(), ty);
            }
        };
        let frame = match args[..] {
            [count, _] => WindowFrame::last(self.row_count(builtin, count, 1)?)?,
            _ => WindowFrame::RUNNING,
        };
        self.windowed(aggregate, args.split_off(args.len() - 1), frame, ty)
    }

    fn row_count(&self, builtin: Builtin, expr: ExprId, least: i64) -> Result<i64> {
        let Some(value) = self.binder.constant(expr).transpose()? else {
            bail!(Domain, "the count of `{}` must be a constant", builtin.name());
        };
        match value.as_i64().filter(|&count| count >= least) {
            Some(count) => Ok(count),
            None => {
                bail!(Range, "`{}` needs a count of at least {least}, not {value}", builtin.name())
            }
        }
    }

    fn against_previous(&mut self, builtin: Builtin, x: ExprId, ty: ColumnType) -> Result<ExprId> {
        let one = self.binder.plan.literal_expr(Value::I64(1));
        let x =
            if builtin == Builtin::Deltas { self.binder.subtractable(x, ty.dtype)? } else { x };
        let previous = self.running(Builtin::Lag, vec![x, one])?;
        match builtin {
            Builtin::Deltas => {
                let change = self.binder.call(Builtin::Subtract, &[x, previous])?;
                self.binder.cast(change, ty.dtype)
            }
            Builtin::Ratios => self.binder.call(Builtin::Divide, &[x, previous]),
            _ => {
                let place = self.running(Builtin::RowNumber, Vec::new())?;
                let is_first = self.binder.call(Builtin::Eq, &[place, one])?;
                let mut differs = self.binder.call(Builtin::Ne, &[x, previous])?;
                // As in `distinct`, all NaNs are one value.
                if self.binder.plan[x].ty.dtype.is_float() {
                    let is_number = [
                        self.binder.call(Builtin::Eq, &[x, x])?,
                        self.binder.call(Builtin::Eq, &[previous, previous])?,
                    ];
                    let any_number = self.binder.call(Builtin::Or, &is_number)?;
                    differs = self.binder.call(Builtin::And, &[differs, any_number])?;
                }
                debug_assert_eq!(ty.dtype, DataType::B8);
                self.binder.call(Builtin::Or, &[is_first, differs])
            }
        }
    }
}
