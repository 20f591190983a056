//! Picks the kernel of a scalar builtin.

use rayforce_syntax::{Builtin, Rule};

use super::exact::FLOAT_INTEGERS;
use super::{
    Kernel, Operand, arithmetic, compare, decimal, division, logic, member, pattern, text, time,
};
use crate::data::DataType::{self, B8, F64, I64, Null, Str, Sym, U64};

/// The type that an argument must be cast to for [`kernel`].
pub(crate) fn operand_type(
    builtin: Builtin,
    operands: &[Operand],
    index: usize,
    result: DataType,
) -> DataType {
    let own = operands[index].dtype;
    let wanted = match builtin.signature().rule {
        Rule::Condition | Rule::ConditionPair => B8,
        Rule::Branch if index == 0 => B8,
        Rule::Branch | Rule::Fill | Rule::Extreme => result,
        Rule::Test | Rule::Same => return own,
        Rule::Compare if builtin.ends_with_setting() && index == 1 => own,
        Rule::Compare | Rule::Between => compared_type(builtin, operands, index),
        Rule::Whole => own,
        _ if own.is_number() && result == F64 => F64,
        Rule::FloorDivide if operands.iter().any(|operand| operand.dtype.is_float()) => F64,
        _ if own == B8 => I64,
        Rule::Add | Rule::Subtract | Rule::FloorDivide | Rule::Remainder | Rule::Bucket => {
            decimal::aligned(operands, index)
        }
        _ => own,
    };
    if wanted == Sym { Str } else { wanted }
}

fn compared_type(builtin: Builtin, operands: &[Operand], index: usize) -> DataType {
    let own = operands[index].dtype;
    let fits_float = |operand: &Operand| match operand.dtype {
        U64 => false,
        dtype => !dtype.is_integer() || FLOAT_INTEGERS.covers((operand.bounds)()),
    };
    let mut types = operands.iter().map(|operand| operand.dtype);
    match own {
        B8 => I64,
        _ if builtin.ends_with_setting() => own,
        Null => types.find(|&dtype| dtype != Null).filter(|&dtype| dtype != B8).unwrap_or(I64),
        _ if types.any(DataType::is_float) && operands.iter().all(fits_float) => F64,
        _ => decimal::aligned(operands, index),
    }
}

/// The kernel for arguments that the builtin's rule takes, cast as [`operand_type`] says. A symbol
/// comes out as text.
pub(crate) fn kernel(builtin: Builtin, operands: &[Operand], result: DataType) -> Kernel {
    use Rule::*;
    match builtin.signature().rule {
        Add | Subtract | Multiply => arithmetic::binary(builtin, operands, result),
        RoundTo | DivideTo => decimal::rounded(builtin, operands, result),
        Negate | Whole | Nearest | Sign | Real | RealPair => {
            arithmetic::function(builtin, operands, result)
        }
        Divide | FloorDivide | Remainder | Bucket => division::kernel(builtin, operands, result),
        Compare if builtin.ends_with_setting() => member::kernel(builtin, operands),
        Compare | Between | Extreme => compare::kernel(builtin, operands),
        Condition | ConditionPair | Branch | Fill | Test | Same => logic::kernel(builtin, operands),
        Match => pattern::kernel(builtin, operands),
        Text | TextLength | Substring | Replace | Find | Concat => text::kernel(builtin, operands),
        CalendarField | ClockField | DateOf | TimeOf | Zone | Truncate | AddMonths => {
            time::kernel(builtin, operands)
        }
        _ => unreachable!("the binder hands all but scalar builtins to a group or a window"),
    }
}

/// Whether a call can raise an error on some row, whatever the statistics say.
pub(crate) fn can_fail(builtin: Builtin, args: &[DataType], result: DataType) -> bool {
    use Rule::*;
    match builtin.signature().rule {
        Add | Subtract | Multiply | Remainder | Negate => !result.is_float(),
        Sign => args[0].is_float(),
        Branch | Fill | Extreme => {
            args.iter().rev().take(2).any(|&arg| super::cast::can_fail(arg, result))
        }
        RoundTo | DivideTo | FloorDivide | Bucket | Same | Zone | Truncate | AddMonths
        | Replace | Concat => true,
        _ => false,
    }
}
