//! Runs kernels on single values, so that constants mean what columns do.

use rayforce_syntax::Builtin;

use super::{Kernel, Operand, cast as casts, scalar};
use crate::data::word::Bounds;
use crate::data::{DataType, Layout, Mask, Value, Vector};
use crate::runtime::Result;

/// A scalar builtin on arguments that its rule takes.
pub(crate) fn call(builtin: Builtin, args: &[Value], result: DataType) -> Result<Value> {
    let wanted: Vec<DataType> = with_operands(args, |operands| {
        (0..args.len())
            .map(|index| scalar::operand_type(builtin, operands, index, result))
            // A constant symbol has no code, so it can only be passed as text.
            .map(|dtype| if dtype == DataType::Sym { DataType::Str } else { dtype })
            .collect()
    });
    let args =
        args.iter().zip(wanted).map(|(arg, to)| cast(arg, to)).collect::<Result<Vec<_>>>()?;
    run(&with_operands(&args, |operands| scalar::kernel(builtin, operands, result)), &args, result)
}

/// A cast that `can_cast` allows.
pub(crate) fn cast(value: &Value, to: DataType) -> Result<Value> {
    match value {
        _ if value.dtype() == to => Ok(value.clone()),
        Value::Null(_) => Ok(Value::Null(to)),
        Value::Sym(sym) => Ok(Value::Str(sym.as_str().into())),
        _ => {
            let args = std::slice::from_ref(value);
            run(&with_operands(args, |operands| casts::kernel(&operands[0], to)), args, to)
        }
    }
}

fn with_operands<R>(args: &[Value], choose: impl FnOnce(&[Operand]) -> R) -> R {
    let bounds: Vec<_> =
        args.iter().map(|arg| || Bounds::exactly(arg.word().unwrap_or(0) as i64)).collect();
    let operands = args.iter().zip(&bounds).map(|(arg, bounds)| Operand {
        dtype: arg.dtype(),
        nullable: arg.is_null(),
        constant: Some(arg),
        bounds,
    });
    choose(&operands.collect::<Vec<_>>())
}

fn run(kernel: &Kernel, args: &[Value], result: DataType) -> Result<Value> {
    let lane = |arg| {
        let mut vector = Vector::default();
        vector.splat(arg, Layout::of(arg.dtype()), 1);
        vector
    };
    let (vectors, mut out) = (args.iter().map(lane).collect::<Vec<_>>(), Vector::default());
    kernel.run(&vectors.iter().collect::<Vec<_>>(), 1, Mask::ALL, &mut out)?;
    Ok(out.value(0, result))
}
