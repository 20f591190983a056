//! The result types of builtins.

use rayforce::DataType::{self, *};

type Typed = Option<DataType>;
type Test = fn(DataType) -> bool;

/// Every type of atom, with decimals of a few scales.
#[rustfmt::skip]
pub const TYPES: [DataType; 19] = [
    B8, U8, I16, I32, I64, U64, F32, F64, Date, Time, Timestamp, Timespan, Guid, Sym, Str,
    Decimal(0), Decimal(2), Decimal(6), Decimal(18),
];

pub const DECIMAL: Test = DataType::is_decimal;
pub const EXACT: Test = |dtype| dtype.is_integer() || dtype.is_decimal();
pub const NUMERIC: Test = |dtype| dtype.is_number() || dtype.is_decimal();
pub const ATOM: Test = DataType::is_atom;
pub const NUMBER: Test = DataType::is_number;
pub const TEXT: Test = DataType::is_text;
pub const TEMPORAL: Test = DataType::is_temporal;
pub const INSTANT: Test = DataType::is_instant;
pub const DURATION: Test = DataType::is_duration;

pub fn is_offset(dtype: DataType) -> bool {
    dtype.is_integer() && dtype != B8
}

/// `result`, if there is one test for each argument and all pass.
pub fn takes(args: &[DataType], tests: &[Test], result: DataType) -> Typed {
    let fits = args.len() == tests.len() && args.iter().zip(tests).all(|(&arg, test)| test(arg));
    fits.then_some(result)
}

/// Like `takes`, giving the type of the first argument.
pub fn keeps(args: &[DataType], tests: &[Test]) -> Typed {
    takes(args, tests, *args.first()?)
}

pub fn arithmetic(args: &[DataType]) -> Typed {
    let width = |dtype: &DataType| [B8, U8, I16, I32, I64, U64].iter().position(|t| t == dtype);
    takes(args, &[NUMBER; 2], F64)?;
    match args {
        _ if args.iter().any(|dtype| dtype.is_float()) => Some(F64),
        [B8, B8] => Some(I64),
        _ => args.iter().copied().max_by_key(width),
    }
}

/// For a decimal beside a decimal or an integer.
fn finer(args: &[DataType]) -> Typed {
    let scale = args.iter().filter(|arg| arg.is_decimal()).map(|arg| arg.scale()).max()?;
    takes(args, &[EXACT; 2], Decimal(scale))
}

pub fn remainder(args: &[DataType]) -> Typed {
    arithmetic(args).or(finer(args))
}

/// `floor`, `ceil` and `round` of a decimal.
pub fn whole_decimal(args: &[DataType]) -> Typed {
    takes(args, &[DECIMAL], Decimal(0))
}

pub fn within(args: &[DataType]) -> Typed {
    let [x, low, high] = *args else { return None };
    let mixes = args.iter().any(|arg| arg.is_float()) && args.iter().any(|arg| arg.is_decimal());
    compare(&[x, low]).and(compare(&[x, high])).filter(|_| !mixes)
}

pub fn common(args: &[DataType]) -> Typed {
    match *args {
        [a, b] if a == b => Some(a),
        _ => remainder(args)
            .or(takes(args, &[TEXT; 2], Str))
            .or(takes(args, &[INSTANT; 2], Timestamp))
            .or(takes(args, &[DURATION; 2], Timespan)),
    }
}

/// What `+` and `-` both take.
fn shift(args: &[DataType]) -> Typed {
    remainder(args)
        .or(keeps(args, &[TEMPORAL, is_offset]))
        .or(takes(args, &[INSTANT, DURATION], Timestamp))
        .or(common(args).filter(|dtype| dtype.is_duration()))
}

fn either_order(args: &[DataType], typing: fn(&[DataType]) -> Typed) -> Typed {
    let [a, b] = *args else { return None };
    typing(&[a, b]).or(typing(&[b, a]))
}

pub fn add(args: &[DataType]) -> Typed {
    either_order(args, shift)
}

pub fn subtract(args: &[DataType]) -> Typed {
    match args {
        [Date, Date] => Some(I32),
        _ => shift(args).or(takes(args, &[INSTANT; 2], Timespan)),
    }
}

pub fn multiply(args: &[DataType]) -> Typed {
    let scale = |args: &[DataType]| keeps(args, &[DURATION, NUMBER]);
    let product = finer(args).map(|_| args[0].scale() + args[1].scale());
    arithmetic(args)
        .or(either_order(args, scale))
        .or(product.filter(|&scale| scale <= 18).map(Decimal))
}

pub fn divide(args: &[DataType]) -> Typed {
    real_pair(args).or(takes(args, &[DURATION; 2], F64))
}

pub fn floor_divide(args: &[DataType]) -> Typed {
    let whole = remainder(args).map(|dtype| if dtype == U64 { U64 } else { I64 });
    whole.or(keeps(args, &[DURATION, is_offset]))
}

pub fn bucket(args: &[DataType]) -> Typed {
    keeps(args, &[is_offset, is_offset])
        .or(remainder(args))
        .or(keeps(args, &[TEMPORAL, |width| is_offset(width) || width.is_duration()]))
}

pub fn negate(args: &[DataType]) -> Typed {
    if args == [B8] { Some(I64) } else { keeps(args, &[is_magnitude]) }
}

pub fn is_magnitude(dtype: DataType) -> bool {
    NUMERIC(dtype) || dtype.is_duration()
}

pub fn real(args: &[DataType]) -> Typed {
    takes(args, &[NUMBER], F64)
}

pub fn real_pair(args: &[DataType]) -> Typed {
    takes(args, &[NUMBER; 2], F64)
}

pub fn compare(args: &[DataType]) -> Typed {
    common(args).and(Some(B8))
}

pub fn same(args: &[DataType]) -> Typed {
    keeps(args, &[ATOM])
}

pub fn can_cast(from: DataType, to: DataType) -> bool {
    let is_count = |dtype: DataType| dtype.is_number() && dtype != B8;
    from == to
        || from == Str
        || to.is_text()
        || NUMERIC(from) && NUMERIC(to)
        || from.is_temporal() && is_count(to)
        || is_count(from) && to.is_temporal()
        || matches!(
            (from, to),
            (Date, Timestamp) | (Timestamp, Date | Time) | (Time, Timespan) | (Timespan, Time)
        )
}

/// Whether a value of one type may be put in a column of another.
pub fn fits(from: DataType, to: DataType) -> bool {
    from == to
        || from.is_text() && to.is_text()
        || is_offset(from) && (is_offset(to) || to.is_float())
        || (is_offset(from) || from.is_decimal()) && to.is_decimal()
        || from.is_float() && to.is_float()
}
