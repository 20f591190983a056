//! Builtins and casts on flows.

use rayforce_syntax::Builtin;
use smallvec::SmallVec;

use super::flow::Flow;
use crate::data::{DataType, Value};
use crate::kernel::{Operand, cast, constant, scalar};

fn with_operands<R>(args: &[Flow], choose: impl FnOnce(&[Operand]) -> R) -> R {
    let bounds: SmallVec<[_; 4]> = args.iter().map(|arg| || arg.bounds()).collect();
    let operands = args.iter().zip(&bounds).map(|(arg, bounds)| Operand {
        dtype: arg.dtype,
        nullable: arg.nullable,
        constant: arg.as_constant(),
        bounds,
    });
    let operands: SmallVec<[_; 4]> = operands.collect();
    choose(&operands)
}

impl Flow {
    /// A call that the builtin's rule takes, giving `result`. It raises only where `guard` holds.
    pub(super) fn call(
        builtin: Builtin,
        args: &[Flow],
        result: DataType,
        guard: Option<&Flow>,
    ) -> Flow {
        // A constant that fails is left to fail at run time, if a row reaches it.
        let values: Option<Vec<Value>> =
            args.iter().map(|arg| arg.as_constant().cloned()).collect();
        let text_result = if result == DataType::Sym { DataType::Str } else { result };
        if let Some(Ok(value)) = values.map(|values| constant::call(builtin, &values, text_result))
        {
            return Flow::constant(value);
        }
        let mut args: Vec<Flow> = with_operands(args, |operands| {
            let wanted = |index| scalar::operand_type(builtin, operands, index, result);
            args.iter()
                .enumerate()
                .map(|(index, arg)| arg.cast_within(wanted(index), guard))
                .collect()
        });
        let kernel = with_operands(&args, |operands| scalar::kernel(builtin, operands, result));
        if builtin.ends_with_setting() {
            args.pop();
        }
        match builtin {
            // It passes symbol codes through.
            Builtin::Must if args[0].dictionary.is_some() => {
                Flow::guarded(kernel, args.clone(), guard, DataType::I64).typed_like(&args[0])
            }
            _ => Flow::guarded(kernel, args, guard, result),
        }
    }

    /// A call whose result has the type that the rule gives.
    pub(super) fn apply(builtin: Builtin, args: &[&Flow]) -> Flow {
        let types: Vec<DataType> = args.iter().map(|arg| arg.dtype).collect();
        let result =
            builtin.signature().rule.result(&types).expect("operators call builtins rightly");
        Flow::call(builtin, &args.iter().map(|&arg| arg.clone()).collect::<Vec<_>>(), result, None)
    }

    pub(super) fn cast(&self, to: DataType) -> Flow {
        self.cast_within(to, None)
    }

    pub(super) fn cast_within(&self, to: DataType, guard: Option<&Flow>) -> Flow {
        match (self.dtype, to) {
            (from, _) if from == to => self.clone(),
            (DataType::Str, DataType::Sym) => self.clone(),
            (DataType::Sym, _) => self.decoded(),
            (DataType::Null, _) => Flow::constant(Value::Null(to)),
            (from, _) => match self.as_constant().map(|value| constant::cast(value, to)) {
                Some(Ok(value)) => Flow::constant(value),
                _ if cast::is_free(from, to) => self.read_as(to),
                _ => {
                    let kernel = with_operands(std::slice::from_ref(self), |from| {
                        cast::kernel(&from[0], to)
                    });
                    Flow::guarded(kernel, vec![self.clone()], guard, to)
                }
            },
        }
    }

    pub(super) fn is_null(&self) -> Flow {
        Flow::apply(Builtin::IsNull, &[self])
    }

    pub(super) fn not(&self) -> Flow {
        Flow::apply(Builtin::Not, &[self])
    }

    pub(super) fn and(&self, other: Option<&Flow>) -> Flow {
        other.map_or_else(|| self.clone(), |other| Flow::apply(Builtin::And, &[other, self]))
    }

    /// With `fallback`, a value of its own type, in place of each null.
    pub(super) fn or_else(&self, fallback: impl Into<Value>) -> Flow {
        match self.nullable {
            true => Flow::apply(Builtin::Fill, &[&Flow::constant(fallback), self]),
            false => self.clone(),
        }
    }
}
