//! The table of builtins that a query can call. The binder reads it, and the typed layer's trait
//! impls are generated from it.

use crate::Rule;

/// How many rows a builtin reads for each value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// One row in, one value out.
    Scalar,
    /// A scalar that takes any number of arguments, folded in pairs.
    Variadic,
    /// A group's rows in, one value out.
    Aggregate,
    /// A group's rows in, a vector out. Without `by:`, the vector is the result's column.
    Collection,
    /// One value out for each row, from the rows around it in its group.
    Running,
}

/// When a builtin's result may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// When any argument may be.
    Propagate,
    /// Never.
    Never,
    /// Always.
    Always,
    /// Only when every argument may be.
    Coalesce,
    /// When any argument but the first may be.
    Branches,
    /// When any argument may be, or there may be no rows.
    Empty,
}

impl Nulls {
    /// Whether the result may be null, given the same of each argument. `may_be_empty` holds for an
    /// aggregate without `by:`.
    pub fn result(self, args: &[bool], may_be_empty: bool) -> bool {
        match self {
            Nulls::Propagate => args.contains(&true),
            Nulls::Never => false,
            Nulls::Always => true,
            Nulls::Coalesce => !args.contains(&false),
            Nulls::Branches => args.iter().skip(1).any(|&nullable| nullable),
            Nulls::Empty => may_be_empty || args.contains(&true),
        }
    }
}

/// All that is known of a builtin before it runs.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// Its name in Rayfall.
    pub name: &'static str,
    /// Whether it works on rows or groups.
    pub class: Class,
    /// The types that it takes and gives.
    pub rule: Rule,
    /// When its result may be null. For a collection, this speaks of the items.
    pub nulls: Nulls,
    /// One line of help.
    pub help: &'static str,
}

macro_rules! builtins {
    ($($builtin:ident $name:literal $class:ident $rule:ident $nulls:ident $help:literal)*) => {
        /// A function that a query can call.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $(#[doc = $help] $builtin,)*
        }

        impl Builtin {
            /// Every builtin.
            pub const ALL: &[Builtin] = &[$(Builtin::$builtin),*];
        }

        static SIGNATURES: &[Signature] = &[$(Signature {
            name: $name,
            class: Class::$class,
            rule: Rule::$rule,
            nulls: Nulls::$nulls,
            help: $help,
        }),*];
    };
}

builtins! {
    Add "+" Scalar Add Propagate "`(+ x y)`: the sum."
    Subtract "-" Scalar Subtract Propagate "`(- x y)`: the difference."
    Multiply "*" Scalar Multiply Propagate "`(* x y)`: the product."
    Divide "/" Scalar Divide Propagate "`(/ x y)`: the quotient, as a float."
    FloorDivide "div" Scalar FloorDivide Propagate "`(div x y)`: the quotient, rounded down."
    Remainder "%" Scalar Remainder Propagate "`(% x y)`: the remainder, with the sign of y."
    Xbar "xbar" Scalar Bucket Propagate "`(xbar x w)`: x rounded down to a multiple of w."
    Neg "neg" Scalar Negate Propagate "`(neg x)`: the negation."
    Abs "abs" Scalar Negate Propagate "`(abs x)`: the magnitude."
    Floor "floor" Scalar Whole Propagate "`(floor x)`: x rounded down."
    Ceil "ceil" Scalar Whole Propagate "`(ceil x)`: x rounded up."
    Round "round" Scalar Nearest Propagate "`(round x)`: the nearest whole float or decimal; halves go outward."
    RoundTo "round-to" Scalar RoundTo Propagate "`(round x 2)`: the nearest decimal with 2 digits after its point; with `0.05m`, the nearest multiple."
    DivRound "div-round" Scalar DivideTo Propagate "`(div-round x y 2)`: the exact quotient, rounded as by `(round q 2)`."
    Signum "signum" Scalar Sign Propagate "`(signum x)`: -1, 0 or 1."
    Sqrt "sqrt" Scalar Real Propagate "`(sqrt x)`: the square root."
    Log "log" Scalar Real Propagate "`(log x)`: the natural logarithm."
    Exp "exp" Scalar Real Propagate "`(exp x)`: e to the power x."
    Sin "sin" Scalar Real Propagate "`(sin x)`: the sine of x radians."
    Cos "cos" Scalar Real Propagate "`(cos x)`: the cosine of x radians."
    Tan "tan" Scalar Real Propagate "`(tan x)`: the tangent of x radians."
    Asin "asin" Scalar Real Propagate "`(asin x)`: the arcsine, in radians."
    Acos "acos" Scalar Real Propagate "`(acos x)`: the arccosine, in radians."
    Atan "atan" Scalar Real Propagate "`(atan x)`: the arctangent, in radians."
    Reciprocal "reciprocal" Scalar Real Propagate "`(reciprocal x)`: 1 over x."
    Pow "pow" Scalar RealPair Propagate "`(pow x y)`: x to the power y."
    Min2 "min2" Scalar Extreme Propagate "`(min2 x y)`: the lesser."
    Max2 "max2" Scalar Extreme Propagate "`(max2 x y)`: the greater."

    Eq "==" Scalar Compare Never "`(== x y)`: whether they are equal; null equals null."
    Ne "!=" Scalar Compare Never "`(!= x y)`: whether they differ; null equals null."
    Lt "<" Scalar Compare Propagate "`(< x y)`: whether x is less."
    Le "<=" Scalar Compare Propagate "`(<= x y)`: whether x is less or equal."
    Gt ">" Scalar Compare Propagate "`(> x y)`: whether x is greater."
    Ge ">=" Scalar Compare Propagate "`(>= x y)`: whether x is greater or equal."
    Within "within" Scalar Between Propagate "`(within x [lo hi])`: whether lo <= x <= hi."
    In "in" Scalar Compare Never "`(in x ys)`: whether x equals one of ys."
    NotIn "not-in" Scalar Compare Never "`(not-in x ys)`: whether x equals none of ys."
    And "and" Variadic ConditionPair Propagate "`(and x y ..)`: whether all hold."
    Or "or" Variadic ConditionPair Propagate "`(or x y ..)`: whether any holds."
    Not "not" Scalar Condition Propagate "`(not x)`: the opposite."
    If "if" Scalar Branch Branches "`(if c a b)`: a where c holds, else b."
    IsNull "nil?" Scalar Test Never "`(nil? x)`: whether x is null."
    Fill "fill" Scalar Fill Coalesce "`(fill y x)`: x, or y where x is null."
    Must "must" Scalar Same Never "`(must x)`: x; a null fails the query."

    Strlen "strlen" Scalar TextLength Propagate "`(strlen s)`: the length in bytes."
    Upper "upper" Scalar Text Propagate "`(upper s)`: s in upper case."
    Lower "lower" Scalar Text Propagate "`(lower s)`: s in lower case."
    Trim "trim" Scalar Text Propagate "`(trim s)`: s without whitespace at its ends."
    Substr "substr" Scalar Substring Propagate "`(substr s start n)`: n characters, counted from 1."
    Replace "replace" Scalar Replace Propagate "`(replace s from to)`: s with every from replaced."
    StrFind "str-find" Scalar Find Always "`(str-find s sub)`: where sub starts, counted from 0."
    Like "like" Scalar Match Propagate "`(like s glob)`: whether all of s matches."
    Ilike "ilike" Scalar Match Propagate "`(ilike s glob)`: `like`, ignoring case."
    SqlLike "sql-like" Scalar Match Propagate "`(sql-like s pattern)`: `like` with `%` and `_`."
    SqlIlike "sql-ilike" Scalar Match Propagate "`(sql-ilike s pattern)`: `sql-like`, ignoring case."
    Concat "concat" Variadic Concat Propagate "`(concat s t ..)`: the texts joined."

    Year "yyyy" Scalar CalendarField Propagate "`(yyyy x)`: the year."
    Month "mm" Scalar CalendarField Propagate "`(mm x)`: the month, from 1."
    Day "dd" Scalar CalendarField Propagate "`(dd x)`: the day of the month, from 1."
    Weekday "dow" Scalar CalendarField Propagate "`(dow x)`: the day of the week; Monday is 1."
    DayOfYear "doy" Scalar CalendarField Propagate "`(doy x)`: the day of the year, from 1."
    Hour "hh" Scalar ClockField Propagate "`(hh x)`: the hour."
    Minute "minute" Scalar ClockField Propagate "`(minute x)`: the minute of the hour."
    Second "ss" Scalar ClockField Propagate "`(ss x)`: the second of the minute."
    Date "date" Scalar DateOf Propagate "`(date ts)`: the day of a timestamp."
    Time "time" Scalar TimeOf Propagate "`(time ts)`: the time of day of a timestamp."
    Local "local" Scalar Zone Propagate "`(local ts zone)`: what the zone's clocks show at ts."
    Utc "utc" Scalar Zone Propagate "`(utc ts zone)`: the instant when the zone's clocks show ts."
    Trunc "trunc" Scalar Truncate Propagate "`(trunc 'month x)`: the start of x's year, quarter, month, week or day."
    AddMonths "add-months" Scalar AddMonths Propagate "`(add-months x n)`: x moved by calendar months."

    Count "count" Aggregate Count Never "`(count)`: the number of rows."
    CountValid "count-valid" Aggregate Count Never "`(count-valid x)`: the number of non-null values."
    CountDistinct "count-distinct" Aggregate CountDistinct Never "`(count (distinct x))`: the number of different values, null included."
    Sum "sum" Aggregate Sum Never "`(sum x)`: the total."
    Prod "prod" Aggregate Product Never "`(prod x)`: the product."
    Min "min" Aggregate Ordered Empty "`(min x)`: the least value."
    Max "max" Aggregate Ordered Empty "`(max x)`: the greatest value."
    First "first" Aggregate Same Empty "`(first x)`: the first non-null value."
    Last "last" Aggregate Same Empty "`(last x)`: the last non-null value."
    Avg "avg" Aggregate Mean Empty "`(avg x)`: the mean."
    Med "med" Aggregate Mean Empty "`(med x)`: the median."
    Mode "mode" Aggregate Ordered Empty "`(mode x)`: the commonest value; the earliest wins a tie."
    Var "var" Aggregate Real Always "`(var x)`: the sample variance."
    Stddev "stddev" Aggregate Real Always "`(stddev x)`: the sample standard deviation."
    VarPop "var_pop" Aggregate Real Empty "`(var_pop x)`: the population variance."
    StddevPop "stddev_pop" Aggregate Real Empty "`(stddev_pop x)`: the population standard deviation."
    All "all" Aggregate Condition Never "`(all x)`: whether x holds in every row."
    Any "any" Aggregate Condition Never "`(any x)`: whether x holds in some row."
    Quantile "quantile" Aggregate RealPair Empty "`(quantile x p)`: the interpolated quantile, for p from 0 to 1."
    Percentile "percentile" Aggregate RealPair Empty "`(percentile x p)`: `quantile`, for p from 0 to 100."
    Cov "cov" Aggregate RealPair Empty "`(cov x y)`: the population covariance."
    SampleCov "scov" Aggregate RealPair Always "`(scov x y)`: the sample covariance."
    Corr "pearson_corr" Aggregate RealPair Empty "`(pearson_corr x y)`: the correlation; NaN if either is constant."
    WeightedSum "wsum" Aggregate RealPair Never "`(wsum w x)`: the sum of w times x."
    WeightedAvg "wavg" Aggregate RealPair Empty "`(wavg w x)`: the mean of x, weighted by w."

    Collect "collect" Collection Collect Propagate "`(collect x)`: the values, in row order."
    Reverse "reverse" Collection Collect Propagate "`(reverse x)`: the values, last first."
    Distinct "distinct" Collection OrderedList Propagate "`(distinct x)`: each value once, in order of first appearance."
    Asc "asc" Collection OrderedList Propagate "`(asc x)`: the values, least first."
    Desc "desc" Collection OrderedList Propagate "`(desc x)`: the values, greatest first."
    Top "top" Collection Top Never "`(top x n)`: the n greatest non-null values."
    Bot "bot" Collection Top Never "`(bot x n)`: the n least non-null values."

    RowNumber "row-number" Running Count Never "`(row-number)`: the row's place in its window's order, from 1."
    Rank "rank" Running Count Never "`(rank)`: the place of the first row that ties with this one."
    DenseRank "dense-rank" Running Count Never "`(dense-rank)`: `rank`, with no gaps after ties."
    Ntile "ntile" Running Tiles Never "`(ntile n)`: which of n even parts the row is in, from 1."
    Lag "lag" Running Shift Always "`(lag x [n])`: x from n rows earlier; n is 1 by default."
    Lead "lead" Running Shift Always "`(lead x [n])`: x from n rows later; n is 1 by default."
    Nth "nth" Running Shift Always "`(nth x n)`: x from the frame's row n, counted from 1."
    Deltas "deltas" Running Delta Always "`(deltas x)`: x less the x before it."
    Ratios "ratios" Running Real Always "`(ratios x)`: x over the x before it."
    Differ "differ" Running Differs Never "`(differ x)`: whether x differs from the x before it, or is first."
    Fills "fills" Running Same Propagate "`(fills x)`: the latest non-null value."
    Sums "sums" Running Sum Never "`(sums x)`: the total so far."
    Prds "prds" Running Product Never "`(prds x)`: the product so far."
    Avgs "avgs" Running Mean Propagate "`(avgs x)`: the mean so far."
    Mins "mins" Running Ordered Propagate "`(mins x)`: the least value so far."
    Maxs "maxs" Running Ordered Propagate "`(maxs x)`: the greatest value so far."
    Msum "msum" Running MovingSum Never "`(msum n x)`: the total of the last n rows."
    Mavg "mavg" Running MovingMean Branches "`(mavg n x)`: the mean of the last n rows."
    Mmin "mmin" Running MovingOrdered Branches "`(mmin n x)`: the least of the last n rows."
    Mmax "mmax" Running MovingOrdered Branches "`(mmax n x)`: the greatest of the last n rows."
    Mcount "mcount" Running MovingCount Never "`(mcount n x)`: the non-null values among the last n rows."
    Mvar "mvar" Running MovingReal Branches "`(mvar n x)`: the population variance of the last n rows."
    Mdev "mdev" Running MovingReal Branches "`(mdev n x)`: the population standard deviation of the last n rows."
}

impl Builtin {
    /// Other names that builtins go by.
    pub const ALIASES: &[(&str, Builtin)] =
        &[("dev", Builtin::StddevPop), ("dev_pop", Builtin::StddevPop)];

    /// Its row of the table.
    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    /// Its name in Rayfall.
    pub fn name(self) -> &'static str {
        self.signature().name
    }

    /// Every name that calls a builtin, aliases included.
    pub fn names() -> impl Iterator<Item = (&'static str, Builtin)> {
        let own = Self::ALL.iter().map(|&builtin| (builtin.name(), builtin));
        own.chain(Self::ALIASES.iter().copied())
    }

    /// The builtin of this name.
    pub fn from_name(name: &str) -> Option<Builtin> {
        Self::names().find(|(known, _)| *known == name).map(|(_, builtin)| builtin)
    }

    /// The builtin that a dotted suffix such as the `hh` of `ts.hh` stands for.
    pub fn from_suffix(suffix: &str) -> Option<Builtin> {
        use Rule::{CalendarField, ClockField, DateOf, TimeOf};
        Self::from_name(suffix).filter(|builtin| {
            matches!(builtin.signature().rule, CalendarField | ClockField | DateOf | TimeOf)
        })
    }

    /// Whether it is called with no argument. `count` may also have one.
    pub fn takes_no_argument(self) -> bool {
        matches!(self, Builtin::Count | Builtin::RowNumber | Builtin::Rank | Builtin::DenseRank)
    }

    /// Which argument of a running function counts rows, and so must be a constant.
    pub fn row_count_argument(self) -> Option<usize> {
        use Rule::*;
        match self.signature().rule {
            Shift => Some(1),
            Tiles | MovingSum | MovingMean | MovingOrdered | MovingCount | MovingReal => Some(0),
            _ => None,
        }
    }

    /// The aggregate that a running or moving function gives for each row.
    pub fn running_aggregate(self) -> Option<Builtin> {
        use Builtin::*;
        Some(match self {
            Sums | Msum => Sum,
            Avgs | Mavg => Avg,
            Mins | Mmin => Min,
            Maxs | Mmax => Max,
            Prds => Prod,
            Fills => Last,
            Mcount => CountValid,
            Mvar => VarPop,
            Mdev => StddevPop,
            _ => return None,
        })
    }

    /// What its name means in a call with this many arguments.
    pub fn for_arguments(self, count: usize) -> Builtin {
        match (self, count) {
            (Builtin::Min, 2) => Builtin::Min2,
            (Builtin::Max, 2) => Builtin::Max2,
            (Builtin::Round, 2) => Builtin::RoundTo,
            _ => self,
        }
    }

    /// Whether the last argument is a decimal to round to a multiple of. A constant integer there
    /// counts digits, and stands for its [`step`](crate::decimal::AnyDecimal::step).
    pub fn ends_with_step(self) -> bool {
        matches!(self, Builtin::RoundTo | Builtin::DivRound)
    }

    /// Whether the last argument is a setting: one value for the whole query, never a column. For
    /// `in` and `not-in` it is a vector, typed by its items.
    pub fn ends_with_setting(self) -> bool {
        use Builtin::*;
        matches!(self, In | NotIn | Quantile | Percentile | Top | Bot)
    }
}
