//! The builder's expressions: one method for each Rayfall builtin.

use std::sync::Arc;

use rayforce_syntax::Builtin;

use crate::data::{Column, ColumnType, DataType, Sym, Value};
use crate::kernel::UserFunction;
use crate::plan::{Expr, SortKey, Term};
use crate::runtime::Result;

/// The column, or earlier output, of this name.
pub fn col(name: impl Into<Sym>) -> Expr {
    Expr::name(name)
}

/// A constant. A [`Column`] gives one value to each row, and must be as long as the rows.
pub fn lit(value: impl Into<Value>) -> Expr {
    Expr::literal(value.into())
}

/// A constant that the plan holds in a slot, so that its value is no part of the plan's shape.
pub fn param(value: impl Into<Value>) -> Expr {
    let value = value.into();
    let ty = ColumnType::new(value.dtype(), value.is_null());
    Expr::new(Term::Param(value, ty), Vec::new())
}

/// The number of rows in the group.
pub fn count() -> Expr {
    Expr::call(Builtin::Count, Vec::new())
}

/// Calls a Rust function on each row, with every argument cast to the type beside it. A row with a
/// null argument gives null without a call. The function gives a value of type `result` or a null,
/// and always the same for the same arguments.
pub fn apply(
    name: &str,
    args: impl IntoIterator<Item = (Expr, DataType)>,
    result: DataType,
    function: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Expr {
    let (args, params): (Vec<Expr>, Vec<DataType>) = args.into_iter().unzip();
    let types = params.clone();
    let function = UserFunction {
        name: name.into(),
        params,
        result: ColumnType { dtype: result, nullable: true, nullable_items: true },
        body: Box::new(move |args, lane| {
            let values = args.iter().zip(&types).map(|(arg, &dtype)| arg.value(lane, dtype));
            function(&values.collect::<Vec<_>>())
        }),
    };
    Expr::new(Term::Function(Arc::new(function)), args)
}

impl<T: Into<Value>> From<T> for Expr {
    fn from(value: T) -> Expr {
        lit(value)
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $method:ident($($arg:ident),*) $builtin:ident)*) => {
        impl Expr {$(
            $(#[$doc])*
            pub fn $method(self $(, $arg: impl Into<Expr>)*) -> Expr {
                Expr::call(Builtin::$builtin, vec![self $(, $arg.into())*])
            }
        )*}
    };
}

methods! {
    /// The quotient, rounded down to an integer.
    floor_div(divisor) FloorDivide
    /// Rounded down to a multiple of `width`. Dates and timestamps count from 2000-01-01.
    xbar(width) Xbar
    /// The magnitude.
    abs() Abs
    /// Rounded down.
    floor() Floor
    /// Rounded up.
    ceil() Ceil
    /// The nearest whole float or decimal; halves go away from zero.
    round() Round
    /// The nearest decimal with a constant count of digits after its point or, given a decimal, the
    /// nearest multiple of that. Halves go away from zero.
    round_to(digits) RoundTo
    /// The exact quotient of decimals or integers, rounded as by [`Self::round_to`].
    div_round(divisor, digits) DivRound
    /// -1, 0 or 1.
    signum() Signum
    /// The square root.
    sqrt() Sqrt
    /// The natural logarithm.
    log() Log
    /// e to this power.
    exp() Exp
    /// The sine, of radians.
    sin() Sin
    /// The cosine, of radians.
    cos() Cos
    /// The tangent, of radians.
    tan() Tan
    /// The arcsine, in radians.
    asin() Asin
    /// The arccosine, in radians.
    acos() Acos
    /// The arctangent, in radians.
    atan() Atan
    /// 1 over this.
    reciprocal() Reciprocal
    /// This to a power, as a float.
    pow(exponent) Pow
    /// The lesser of the two, in each row.
    min2(other) Min2
    /// The greater of the two, in each row.
    max2(other) Max2

    /// Whether they are equal. Null equals null, and nothing else.
    eq(other) Eq
    /// Whether they differ. Null equals null, and nothing else.
    ne(other) Ne
    /// Whether this is less; null if either is.
    lt(other) Lt
    /// Whether this is less or equal; null if either is.
    le(other) Le
    /// Whether this is greater; null if either is.
    gt(other) Gt
    /// Whether this is greater or equal; null if either is.
    ge(other) Ge
    /// Whether this is between the bounds, both included; null if any of the three is.
    within(low, high) Within
    /// Whether both hold. `other` raises no error in a row where this is false.
    and(other) And
    /// Whether either holds. `other` raises no error in a row where this is true.
    or(other) Or
    /// `then` where this is true, and `otherwise` where it is false or null.
    if_else(then, otherwise) If
    /// Whether this is null.
    is_null() IsNull
    /// The same values; a null fails the query.
    must() Must

    /// The length in bytes.
    strlen() Strlen
    /// In upper case.
    upper() Upper
    /// In lower case.
    lower() Lower
    /// Without whitespace at either end.
    trim() Trim
    /// `len` characters from `start`, which counts from 1. A negative `len` runs to the end.
    substr(start, len) Substr
    /// With every `from` replaced by `to`.
    replace(from, to) Replace
    /// The character at which `needle` starts, counted from 0, or null.
    str_find(needle) StrFind
    /// Whether the whole text matches a glob of `*`, `?`, `[a-z]` and `[!abc]`.
    like(glob) Like
    /// [`Self::like`], ignoring case.
    ilike(glob) Ilike
    /// Whether the whole text matches SQL's `%` and `_`; a backslash escapes them.
    sql_like(pattern) SqlLike
    /// [`Self::sql_like`], ignoring case.
    sql_ilike(pattern) SqlIlike
    /// This text followed by `other`.
    concat(other) Concat

    /// The year.
    year() Year
    /// The month, from 1.
    month() Month
    /// The day of the month, from 1.
    day() Day
    /// The day of the week; Monday is 1.
    weekday() Weekday
    /// The day of the year, from 1.
    day_of_year() DayOfYear
    /// The hour.
    hour() Hour
    /// The minute of the hour.
    minute() Minute
    /// The second of the minute.
    second() Second
    /// The day of a timestamp.
    date() Date
    /// The time of day of a timestamp.
    time() Time
    /// What the clocks of an IANA zone, such as `"Europe/Oslo"`, show at this instant.
    local(zone) Local
    /// The instant at which the zone's clocks show this. Of a repeated hour it is the first, and a
    /// skipped hour is read by the offset before it.
    utc(zone) Utc
    /// Moved by calendar months, to the month's last day if it is too short.
    add_months(months) AddMonths

    /// The number of values that are not null.
    count_valid() CountValid
    /// The number of different values, of which null is one.
    count_distinct() CountDistinct
    /// The total.
    sum() Sum
    /// The product.
    prod() Prod
    /// The least value.
    min() Min
    /// The greatest value.
    max() Max
    /// The first value that is not null.
    first() First
    /// The last value that is not null.
    last() Last
    /// The mean.
    avg() Avg
    /// The median.
    median() Med
    /// The commonest value; the earliest wins a tie.
    mode() Mode
    /// The sample variance.
    var() Var
    /// The sample standard deviation.
    stddev() Stddev
    /// The population variance.
    var_pop() VarPop
    /// The population standard deviation.
    stddev_pop() StddevPop
    /// Whether this holds in every row where it is not null.
    all() All
    /// Whether this holds in some row.
    any() Any
    /// The interpolated quantile, for a constant from 0 to 1.
    quantile(fraction) Quantile
    /// The interpolated quantile, for a constant from 0 to 100.
    percentile(percent) Percentile
    /// The population covariance.
    cov(other) Cov
    /// The sample covariance.
    sample_cov(other) SampleCov
    /// Pearson's correlation.
    corr(other) Corr

    /// The group's values as a list, in row order.
    collect() Collect
    /// The group's values, last first.
    reversed() Reverse
    /// Each of the group's values once, in order of first appearance.
    unique() Distinct
    /// The group's values, least first.
    sorted() Asc
    /// The group's values, greatest first.
    sorted_desc() Desc
    /// The group's `n` greatest values that are not null.
    top(n) Top
    /// The group's `n` least values that are not null.
    bottom(n) Bot

    /// The value from `rows` rows earlier in the group or window, or null.
    lag(rows) Lag
    /// The value from `rows` rows later in the group or window, or null.
    lead(rows) Lead
    /// The value in the frame's row `n`, counted from 1, or null.
    nth(n) Nth
    /// Each value less the one before it.
    deltas() Deltas
    /// Each value over the one before it.
    ratios() Ratios
    /// Whether each value differs from the one before it, or is first.
    differ() Differ
    /// The latest value that is not null.
    fills() Fills
    /// The total so far.
    running_sum() Sums
    /// The product so far.
    running_prod() Prds
    /// The mean so far.
    running_avg() Avgs
    /// The least value so far.
    running_min() Mins
    /// The greatest value so far.
    running_max() Maxs
}

impl Expr {
    /// Converted to another type. A value that does not fit fails the query.
    pub fn cast(self, to: DataType) -> Expr {
        Expr::new(Term::Cast(to), vec![self])
    }

    /// Whether this equals one of `set`.
    pub fn is_in(self, set: Column) -> Expr {
        Expr::call(Builtin::In, vec![self, param(set)])
    }

    /// Whether this equals none of `set`.
    pub fn not_in(self, set: Column) -> Expr {
        Expr::call(Builtin::NotIn, vec![self, param(set)])
    }

    /// This, or `fallback` where this is null.
    pub fn fill_null(self, fallback: impl Into<Expr>) -> Expr {
        Expr::call(Builtin::Fill, vec![fallback.into(), self])
    }

    /// The start of its `"year"`, `"quarter"`, `"month"`, `"week"` (from Monday) or `"day"`.
    pub fn truncate(self, unit: &str) -> Expr {
        Expr::call(Builtin::Trunc, vec![lit(Sym::new(unit)), self])
    }

    /// The sum of this times `weights`.
    pub fn weighted_sum(self, weights: Expr) -> Expr {
        Expr::call(Builtin::WeightedSum, vec![weights, self])
    }

    /// The mean, weighted by `weights`.
    pub fn weighted_avg(self, weights: Expr) -> Expr {
        Expr::call(Builtin::WeightedAvg, vec![weights, self])
    }

    /// A sort key: least first, after any nulls.
    pub fn asc(self) -> SortKey {
        SortKey::new(self, false)
    }

    /// A sort key: greatest first, before any nulls.
    pub fn desc(self) -> SortKey {
        SortKey::new(self, true)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $builtin:ident),*) => {$(
        impl<T: Into<Expr>> std::ops::$operator<T> for Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                Expr::call(Builtin::$builtin, vec![self, other.into()])
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder);

impl std::ops::Neg for Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        Expr::call(Builtin::Neg, vec![self])
    }
}

impl std::ops::Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        Expr::call(Builtin::Not, vec![self])
    }
}
