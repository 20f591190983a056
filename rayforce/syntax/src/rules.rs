//! Which argument types each family of builtins takes, and what it gives.

use crate::DataType::{self, *};

/// A mean of decimals has at least this many digits after its point.
const LEAST_MEAN_SCALE: u8 = 6;

/// A typing rule, shared by the builtins that are typed alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`result` and `complaint` spell out each rule")]
pub enum Rule {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Bucket,
    Negate,
    Whole,
    Nearest,
    RoundTo,
    DivideTo,
    Sign,
    Real,
    RealPair,
    Compare,
    Between,
    Extreme,
    Condition,
    ConditionPair,
    Branch,
    Fill,
    Test,
    Same,
    Count,
    Text,
    TextLength,
    Substring,
    Replace,
    Find,
    Match,
    Concat,
    CalendarField,
    ClockField,
    DateOf,
    TimeOf,
    Zone,
    Truncate,
    AddMonths,
    Sum,
    Product,
    Mean,
    Ordered,
    CountDistinct,
    Collect,
    OrderedList,
    Top,
    Tiles,
    Shift,
    Delta,
    Differs,
    MovingSum,
    MovingMean,
    MovingOrdered,
    MovingCount,
    MovingReal,
}

impl Rule {
    /// The number of arguments.
    pub fn arity(self) -> usize {
        use Rule::*;
        match self {
            Between | Branch | Substring | Replace | DivideTo => 3,
            Add | Subtract | Multiply | Divide | FloorDivide | Remainder | Bucket | RealPair
            | RoundTo | Compare | Extreme | ConditionPair | Fill | Find | Match | Concat | Zone
            | Truncate | AddMonths | Top | Shift | MovingSum | MovingMean | MovingOrdered
            | MovingCount | MovingReal => 2,
            _ => 1,
        }
    }

    /// The result for these argument types, if the rule takes them.
    pub fn result(self, args: &[DataType]) -> Option<DataType> {
        use Rule::*;
        let offset = |t: DataType| t.is_integer() && t != B8;
        let mixes_floats = |a: DataType, b: DataType| a.is_decimal() && b.is_float();
        Some(match (self, args) {
            _ if let Some(result) = self.on_decimals(args) => result,
            (Add | Subtract | Multiply | Remainder, &[a, b]) if a.is_number() && b.is_number() => {
                arithmetic(a, b)
            }
            (Add | Subtract, &[a, b]) if a.is_temporal() && offset(b) => a,
            (Add, &[a, b]) if offset(a) && b.is_temporal() => b,
            (Add | Subtract, &[a, b]) if a.is_instant() && b.is_duration() => Timestamp,
            (Add, &[a, b]) if a.is_duration() && b.is_instant() => Timestamp,
            (Add | Subtract, &[a, b]) if a.is_duration() && b.is_duration() => common(a, b)?,
            (Subtract, &[Date, Date]) => I32,
            (Subtract, &[a, b]) if a.is_instant() && b.is_instant() => Timespan,
            (Multiply, &[a, b]) if a.is_duration() && b.is_number() => a,
            (Multiply, &[a, b]) if a.is_number() && b.is_duration() => b,
            (Divide | RealPair, &[a, b]) if a.is_number() && b.is_number() => F64,
            (Divide, &[a, b]) if a.is_duration() && b.is_duration() => F64,
            (FloorDivide, &[a, b]) if a.is_number() && b.is_number() => {
                if arithmetic(a, b) == U64 {
                    U64
                } else {
                    I64
                }
            }
            (FloorDivide, &[a, b]) if a.is_duration() && offset(b) => a,
            (Bucket, &[a, b]) if offset(a) && offset(b) => a,
            (Bucket, &[a, b]) if a.is_number() && b.is_number() => arithmetic(a, b),
            (Bucket, &[a, b]) if a.is_temporal() && (offset(b) || b.is_duration()) => a,
            (Negate, &[B8]) => I64,
            (Negate, &[a]) if a.is_number() || a.is_duration() => a,
            (Whole, &[a]) if a.is_number() => a,
            (Sign, &[a]) if a.is_number() || a.is_duration() => I64,
            (Real | Nearest, &[a]) if a.is_number() => F64,
            (Compare, &[a, b]) => {
                common(a, b).filter(|t| t.is_atom() || *t == Null).and(Some(B8))?
            }
            (Between, &[_, low, high]) if mixes_floats(low, high) || mixes_floats(high, low) => {
                return None;
            }
            (Between, &[x, low, high]) => {
                Compare.result(&[x, low]).and(Compare.result(&[x, high]))?
            }
            (Extreme, &[a, b]) => common(a, b).filter(|t| t.is_atom())?,
            (Condition, &[a]) if a.is_number() => B8,
            (ConditionPair, &[a, b]) if a.is_number() && b.is_number() => B8,
            (Branch, &[test, a, b]) if test.is_number() => common(a, b)?,
            (Fill, &[a, b]) => common(a, b)?,
            (Test, &[_]) => B8,
            (Same, &[a]) => a,
            (Count, &[_]) => I64,
            (Text, &[a]) if a.is_text() => a,
            (TextLength, &[a]) if a.is_text() => I64,
            (Substring, &[a, start, len]) if a.is_text() && offset(start) && offset(len) => a,
            (Replace, &[a, from, to]) if a.is_text() && from.is_text() && to.is_text() => a,
            (Find, &[a, b]) if a.is_text() && b.is_text() => I64,
            (Match, &[a, b]) if a.is_text() && b.is_text() => B8,
            (Concat, &[a, b]) if a.is_text() && b.is_text() => Str,
            (CalendarField, &[a]) if a.is_instant() => I64,
            (ClockField, &[a]) if a.is_temporal() => I64,
            (DateOf, &[a]) if a.is_instant() => Date,
            (TimeOf, &[Timestamp | Time]) => Time,
            (Zone, &[Timestamp, zone]) if zone.is_text() => Timestamp,
            (Truncate, &[unit, a]) if unit.is_text() && a.is_instant() => a,
            (AddMonths, &[a, n]) if a.is_instant() && offset(n) => a,
            (Sum, &[a]) if a.is_duration() => a,
            (Sum | Product, &[a]) if a.is_number() => arithmetic(a, I64),
            (Mean, &[a]) if a.is_number() => F64,
            (Mean, &[a]) if a.is_duration() => a,
            (Ordered, &[a]) if a.is_atom() => a,
            (CountDistinct, &[a]) if a.is_atom() => I64,
            (Collect, &[a]) => a.list(),
            (OrderedList, &[a]) if a.is_atom() => a.list(),
            (Top, &[a, n]) if a.is_atom() && offset(n) => a.list(),
            (Tiles, &[n]) if offset(n) => I64,
            (Shift, &[a, n]) if offset(n) => a,
            (Delta, &[a]) if a.is_float() => F64,
            (Delta, &[a]) if a.is_integer() || a.is_temporal() => I64,
            (Differs, &[a]) if a.is_atom() => B8,
            (MovingSum, &[n, a]) if offset(n) => Sum.result(&[a])?,
            (MovingMean, &[n, a]) if offset(n) => Mean.result(&[a])?,
            (MovingOrdered, &[n, a]) if offset(n) => Ordered.result(&[a])?,
            (MovingCount, &[n, _]) if offset(n) => I64,
            (MovingReal, &[n, a]) if offset(n) => Real.result(&[a])?,
            _ => return None,
        })
    }

    /// The result where a decimal is more than a value to compare or hand on.
    fn on_decimals(self, args: &[DataType]) -> Option<DataType> {
        use Rule::*;
        Some(match (self, args) {
            (Add | Subtract | Remainder | Bucket, &[a, b]) => finer(a, b)?,
            (Multiply, &[a, b]) if finer(a, b).is_some() => {
                Some(Decimal(a.scale() + b.scale())).filter(|product| product.is_decimal())?
            }
            (FloorDivide, &[a, b]) => finer(a, b).and(Some(I64))?,
            (RoundTo, &[a, step]) if a.is_numeric() && step.is_decimal() => step,
            (DivideTo, &[a, b, step]) if a.is_exact() && b.is_exact() && step.is_decimal() => step,
            (Negate | Sum | Delta, &[a]) if a.is_decimal() => a,
            (Whole | Nearest, &[a]) if a.is_decimal() => Decimal(0),
            (Sign, &[a]) if a.is_decimal() => I64,
            (Mean, &[a]) if a.is_decimal() => Decimal(a.scale().max(LEAST_MEAN_SCALE)),
            _ => return None,
        })
    }

    /// What to say of arguments that the rule refuses. `{A}`, `{B}` and `{C}` stand for their types.
    pub fn complaint(self) -> &'static str {
        use Rule::*;
        match self {
            Add => "cannot add `{A}` and `{B}`",
            Subtract => "cannot subtract `{B}` from `{A}`",
            Multiply => "cannot multiply `{A}` by `{B}`",
            Divide | FloorDivide | Remainder => "cannot divide `{A}` by `{B}`",
            Bucket => "cannot round `{A}` down to a multiple of `{B}`",
            RoundTo => "expected a number and a literal count of digits, found `{A}` and `{B}`",
            DivideTo => {
                "expected two decimals or integers and a literal count of digits, \
                 found `{A}`, `{B}` and `{C}`"
            }
            Negate | Whole | Nearest | Sign | Real | Sum | Product | Mean => {
                "expected a number, found `{A}`"
            }
            RealPair => "expected two numbers, found `{A}` and `{B}`",
            Compare | Extreme => "cannot compare `{A}` with `{B}`",
            Between => "cannot compare `{A}` with the bounds `{B}` and `{C}`",
            Condition => "expected a condition, found `{A}`",
            ConditionPair => "expected two conditions, found `{A}` and `{B}`",
            Branch => "expected a condition and like branches, found `{A}`, `{B}` and `{C}`",
            Fill => "cannot fill `{B}` with `{A}`",
            Test | Same | Count | Collect => "expected a value, found `{A}`",
            Text | TextLength => "expected text, found `{A}`",
            Substring => "expected text and two integers, found `{A}`, `{B}` and `{C}`",
            Replace => "expected three texts, found `{A}`, `{B}` and `{C}`",
            Find | Match | Concat => "expected two texts, found `{A}` and `{B}`",
            CalendarField | DateOf => "expected a date or a timestamp, found `{A}`",
            ClockField => "expected a date or a time, found `{A}`",
            TimeOf => "expected a timestamp, found `{A}`",
            Zone => "expected a timestamp and the name of a zone, found `{A}` and `{B}`",
            Truncate => "expected a unit and a date or timestamp, found `{A}` and `{B}`",
            AddMonths => "expected a date or timestamp and an integer, found `{A}` and `{B}`",
            Ordered | CountDistinct | OrderedList | Differs => {
                "expected values with an order, found `{A}`"
            }
            Top => "expected values with an order and an integer, found `{A}` and `{B}`",
            Tiles => "expected an integer, found `{A}`",
            Shift => "expected a value and an integer, found `{A}` and `{B}`",
            Delta => "expected a number or a time, found `{A}`",
            MovingSum | MovingMean | MovingReal => {
                "expected a row count and a number, found `{A}` and `{B}`"
            }
            MovingOrdered | MovingCount => {
                "expected a row count and a value, found `{A}` and `{B}`"
            }
        }
    }
}

/// The type of `+` on two numbers.
fn arithmetic(a: DataType, b: DataType) -> DataType {
    match (a, b) {
        _ if a.is_float() || b.is_float() => F64,
        (B8, B8) => I64,
        _ => [U64, I64, I32, I16].into_iter().find(|t| a == *t || b == *t).unwrap_or(U8),
    }
}

/// The decimal of the greater scale, for two decimals or a decimal and an integer.
fn finer(a: DataType, b: DataType) -> Option<DataType> {
    let takes = a.is_exact() && b.is_exact() && (a.is_decimal() || b.is_decimal());
    takes.then(|| Decimal(a.scale().max(b.scale())))
}

/// The type that holds values of both types, if they are of one kind.
fn common(a: DataType, b: DataType) -> Option<DataType> {
    match (a, b) {
        _ if a == b => Some(a),
        (Null, other) | (other, Null) => Some(other),
        _ if a.is_number() && b.is_number() => Some(arithmetic(a, b)),
        _ if a.is_text() && b.is_text() => Some(Str),
        _ if a.is_instant() && b.is_instant() => Some(Timestamp),
        _ if a.is_duration() && b.is_duration() => Some(Timespan),
        _ => finer(a, b),
    }
}

/// Whether a column of type `to` takes a value of type `from` in an update.
pub fn can_assign(from: DataType, to: DataType) -> bool {
    let count = |t: DataType| t.is_number() && t != B8;
    let widens = count(from) && count(to) && (from.is_integer() || to.is_float());
    let rescales = from != B8 && from.is_exact() && to.is_decimal();
    from == to || from == Null || widens || rescales || (from.is_text() && to.is_text())
}

/// Whether `(as 'to x)` takes an `x` of type `from`.
pub fn can_cast(from: DataType, to: DataType) -> bool {
    let count = |t: DataType| t.is_number() && t != B8;
    match (from, to) {
        (_, Decimal(_)) if !to.is_decimal() => false,
        _ if from == to => true,
        (Null, _) => true,
        _ if !from.is_atom() || !to.is_atom() => false,
        (_, Sym | Str) | (Str, _) => true,
        (Date, Timestamp) | (Timestamp, Date | Time) | (Time, Timespan) | (Timespan, Time) => true,
        _ => {
            (from.is_numeric() && to.is_numeric())
                || (from.is_temporal() && count(to))
                || (count(from) && to.is_temporal())
        }
    }
}
