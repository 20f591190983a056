//! The types of calls, from the table of builtins.

use rayforce_syntax::{Advice, Builtin, Class, MAX_DEPTH, Rule, can_cast};

use super::Binder;
use crate::data::{AnyDecimal, ColumnType, DataType, Value};
use crate::kernel::constant;
use crate::plan::expr::{MAX_SIZE, too_large};
use crate::plan::{ExprId, Scalar};
use crate::runtime::{Result, bail, error};

/// Outputs that name each other, and long `and`s, nest deeper than they are written.
pub(super) const MAX_BOUND_DEPTH: usize = 2 * MAX_DEPTH;

impl Binder<'_> {
    pub(super) fn expr(
        &mut self,
        scalar: Scalar,
        args: Vec<ExprId>,
        ty: ColumnType,
    ) -> Result<ExprId> {
        let expr = self.plan.add_expr(scalar, args, ty);
        let too_big =
            self.plan[expr].depth > MAX_BOUND_DEPTH || self.plan[expr].size > 2 * MAX_SIZE;
        if too_big { Err(too_large()) } else { Ok(expr) }
    }

    pub(super) fn cast(&mut self, arg: ExprId, dtype: DataType) -> Result<ExprId> {
        let from = self.plan[arg].ty;
        if !can_cast(from.dtype, dtype) {
            bail!(Type, "cannot cast `{}` to `{dtype}`", from.dtype);
        }
        self.expr(Scalar::Cast, vec![arg], ColumnType { dtype, ..from })
    }

    /// A scalar call. The forms with any number of arguments become nests of fixed ones.
    pub(super) fn call(&mut self, builtin: Builtin, args: &[ExprId]) -> Result<ExprId> {
        let args = match (builtin, builtin.signature().class, args) {
            (Builtin::If, _, [_, _, ..]) if args.len() != 3 => {
                let (pairs, otherwise) = args.as_chunks::<2>();
                let otherwise = otherwise
                    .first()
                    .copied()
                    .unwrap_or_else(|| self.plan.literal_expr(Value::I64(0)));
                let mut pairs = pairs.iter().rev();
                return pairs.try_fold(otherwise, |rest, &[test, then]| {
                    self.call(builtin, &[test, then, rest])
                });
            }
            (Builtin::Concat, _, &[only]) => vec![only, self.plan.literal_expr("".into())],
            (_, Class::Variadic, &[only]) => {
                vec![only, self.plan.literal_expr(Value::B8(builtin == Builtin::And))]
            }
            (_, Class::Variadic, [_, _, _, ..]) => {
                let (left, right) = args.split_at(args.len().div_ceil(2));
                let mut half = |args: &[ExprId]| {
                    if let [only] = args { Ok(*only) } else { self.call(builtin, args) }
                };
                vec![half(left)?, half(right)?]
            }
            (_, _, [values @ .., last]) if builtin.ends_with_step() => {
                [values, &[self.rounding_step(*last)?]].concat()
            }
            _ => args.to_vec(),
        };
        let ty = self.result_type(builtin, &args, false)?;
        self.expr(Scalar::Call(builtin), args, ty)
    }

    /// What to round to a multiple of, where a constant integer counts digits.
    fn rounding_step(&mut self, written: ExprId) -> Result<ExprId> {
        let counts_digits = self.plan[written].ty.dtype.is_integer();
        let value = counts_digits.then(|| self.constant(written)).flatten().transpose()?;
        let Some(digits) = value.and_then(|value| value.as_i64()) else { return Ok(written) };
        let step = AnyDecimal::step(digits).map_err(|message| error!(Domain, "{message}"))?;
        Ok(self.plan.literal_expr(step.into()))
    }

    /// Checks that an expression is a boolean.
    pub(super) fn condition(&self, expr: ExprId) -> Result<ExprId> {
        match self.plan[expr].ty.dtype {
            DataType::B8 => Ok(expr),
            other => bail!(Type, "expected a condition, found `{other}`"),
        }
    }

    /// `x`, or a constant where it is null.
    pub(super) fn or_else(&mut self, x: ExprId, fallback: Value) -> Result<ExprId> {
        let fallback = self.plan.literal_expr(fallback);
        self.call(Builtin::Fill, &[fallback, x])
    }

    /// `x` where `test` holds, and null elsewhere.
    pub(super) fn only_if(&mut self, test: ExprId, x: ExprId) -> Result<ExprId> {
        let null = self.plan.literal_expr(Value::NULL);
        self.call(Builtin::If, &[test, x, null])
    }

    /// The value of an expression of literals and parameters.
    pub(super) fn constant(&self, expr: ExprId) -> Option<Result<Value>> {
        let expr = &self.plan[expr];
        let args: Result<Vec<Value>> =
            expr.args.iter().map(|&arg| self.constant(arg)).collect::<Option<_>>()?;
        Some(match &expr.scalar {
            Scalar::Literal(value) => Ok(value.clone()),
            Scalar::Param(slot) => {
                let origins = &mut *self.origins.borrow_mut();
                origins.decisive.push(origins.params[*slot]);
                Ok(self.inputs.params[*slot].clone())
            }
            Scalar::Call(builtin) => {
                args.and_then(|args| constant::call(*builtin, &args, expr.ty.dtype))
            }
            Scalar::Cast => args.and_then(|args| constant::cast(&args[0], expr.ty.dtype)),
            Scalar::Column(_) | Scalar::Function(_) | Scalar::Measure(_) => return None,
        })
    }

    /// `may_be_empty` holds for an aggregate without `by:`.
    pub(super) fn result_type(
        &self,
        builtin: Builtin,
        args: &[ExprId],
        may_be_empty: bool,
    ) -> Result<ColumnType> {
        let signature = builtin.signature();
        if builtin.takes_no_argument() && args.is_empty() {
            return Ok(ColumnType::new(DataType::I64, false));
        }
        if args.len() != signature.rule.arity() {
            let (name, arity) = (signature.name, signature.rule.arity());
            bail!(Arity, "`{name}` takes {arity} arguments, not {}", args.len());
        }
        let args: Vec<ColumnType> = args.iter().map(|&arg| self.plan[arg].ty).collect();
        let mut types: Vec<DataType> = args.iter().map(|arg| arg.dtype).collect();
        if let (Builtin::In | Builtin::NotIn, [_, set @ DataType::List(_)]) =
            (builtin, &mut types[..])
            && let DataType::List(&item) = *set
        {
            *set = item;
        }
        let dtype = signature.rule.result(&types).ok_or_else(|| refusal(signature.rule, &types))?;
        let nullable: Vec<bool> = args.iter().map(|arg| arg.nullable).collect();
        let nullable = signature.nulls.result(&nullable, may_be_empty);
        Ok(match signature.class {
            Class::Collection => ColumnType { dtype, nullable: false, nullable_items: nullable },
            _ => {
                let nullable_items = !dtype.is_atom() && args.iter().any(|arg| arg.nullable_items);
                ColumnType { dtype, nullable, nullable_items }
            }
        })
    }
}

fn refusal(rule: Rule, types: &[DataType]) -> crate::runtime::RayError {
    let fill =
        |text: String, (slot, dtype): (&str, &DataType)| text.replace(slot, &dtype.to_string());
    let complaint =
        ["{A}", "{B}", "{C}"].into_iter().zip(types).fold(rule.complaint().into(), fill);
    match Advice::of(rule, types) {
        Some(advice) => error!(Type, "{complaint}: {}; {}", advice.problem(), advice.cure()),
        None => error!(Type, "{complaint}"),
    }
}
