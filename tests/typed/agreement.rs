//! The macro's types against the binder's.
//!
//! One test asks rustc about every builtin with every combination of types, through the traits that
//! the macro's calls demand. The other writes each builtin in real queries.

use std::collections::{HashMap, HashSet};
use std::marker::PhantomData;

use rayforce::__private::{
    Builtin, GoesInto, NotNull, Null, Nullability, Nullable, rules, unchecked_call,
};
use rayforce::prelude::*;
use rayforce::{Cell, ColumnType, DataType, Expr, Update, Value, col, lit};

/// `Probe::<Rule, Args>::OUT` is the inherent constant if the rule takes the arguments, and
/// otherwise this trait's.
struct Probe<Rule, Args>(PhantomData<(Rule, Args)>);

trait Refused {
    const OUT: Option<DataType> = None;
}

impl<Rule, Args> Refused for Probe<Rule, Args> {}

fn dtype<T: Cell>() -> DataType {
    T::SHAPE.column_type().dtype
}

/// Calls `$then!` with each type appended to its arguments.
macro_rules! each_type {
    ($then:ident $($args:tt)*) => {
        [
            $then!($($args)* bool), $then!($($args)* u8), $then!($($args)* i16),
            $then!($($args)* i32), $then!($($args)* i64), $then!($($args)* u64),
            $then!($($args)* f32), $then!($($args)* f64), $then!($($args)* Date),
            $then!($($args)* Time), $then!($($args)* Timestamp), $then!($($args)* Timespan),
            $then!($($args)* Guid), $then!($($args)* Sym), $then!($($args)* String),
            $then!($($args)* Null), $then!($($args)* Ints),
            $then!($($args)* Cents), $then!($($args)* Fine),
        ]
    };
}

type Ints = Vec<i64>;
type Cents = Decimal<2>;
type Fine = Decimal<11>;

/// The rule's answer for each combination of types, the last varying fastest.
macro_rules! answers {
    ($rule:ident [$next:ident] $($ty:ident)*) => { each_type!(answer $rule $($ty)*).to_vec() };
    ($rule:ident [$next:ident $($more:ident)*] $($ty:ident)*) => {
        each_type!(answers $rule [$($more)*] $($ty)*).concat()
    };
}

macro_rules! answer {
    ($rule:ident $($ty:ident)*) => { <Probe<$rule, ($($ty,)*)>>::OUT };
}

macro_rules! rules {
    ($table:ident $others:tt $($rule:ident)*) => { $(rules!(@one $table $rule $others);)* };
    (@one $table:ident $rule:ident [$($other:ident)*]) => {{
        struct $rule;
        impl<A: rules::$rule<$($other,)* Out: Cell, Verdict = rules::Sound>, $($other),*> Probe<$rule, (A, $($other),*)> {
            const OUT: Option<DataType> = Some(A::Out::SHAPE.column_type().dtype);
        }
        fn all() -> Vec<Option<DataType>> {
            answers!($rule [A $($other)*])
        }
        $table.insert(stringify!($rule), all());
    }};
}

fn macro_types() -> HashMap<&'static str, Vec<Option<DataType>>> {
    let mut table = HashMap::new();
    rules! { table []
        Negate Whole Nearest Real Sign Condition Test Same TextLength Text CalendarField ClockField DateOf
        TimeOf Count CountDistinct Sum Product Ordered Mean Collect OrderedList Tiles Delta Differs
    }
    rules! { table [B]
        Add Subtract Multiply Divide FloorDivide Remainder Bucket RealPair Extreme Compare
        ConditionPair Fill Find Match Concat Zone Truncate AddMonths Top Shift MovingSum MovingMean
        MovingOrdered MovingCount MovingReal RoundTo
    }
    rules! { table [B C] Between Branch Substring Replace DivideTo }
    table
}

/// Whether the macro's result is nullable, by rule, arguments and whether there may be no rows.
fn macro_nulls() -> HashMap<(String, Vec<bool>, bool), bool> {
    let mut table = HashMap::new();
    macro_rules! cases {
        ($rule:ident [] $empty:ident $($arg:ident)*) => {
            let out = <rules::$rule as rules::NullRule<($($arg,)*), $empty>>::Out::NULLABLE;
            table.insert((stringify!($rule).to_owned(), vec![$($arg::NULLABLE),*], $empty::NULLABLE), out);
        };
        ($rule:ident [$next:tt $($more:tt)*] $($chosen:ident)*) => {
            cases!($rule [$($more)*] $($chosen)* NotNull);
            cases!($rule [$($more)*] $($chosen)* Nullable);
        };
        ($($rule:ident)*) => {
            $(cases!($rule [_ _]); cases!($rule [_ _ _]); cases!($rule [_ _ _ _]);)*
        };
    }
    cases!(PropagateNulls NeverNulls AlwaysNulls CoalesceNulls BranchesNulls EmptyNulls);
    table
}

/// A column of each type, without and with a null, and a sample value of each.
struct Samples {
    types: Vec<DataType>,
    values: Vec<Value>,
    query: Query,
}

impl Samples {
    fn new() -> Samples {
        macro_rules! sample {
            (Null) => {
                (DataType::Null, Value::NULL)
            };
            (Ints) => {
                (dtype::<Ints>(), Value::vec(&[1_i64]))
            };
            ($ty:ident) => {
                (dtype::<$ty>(), Value::from(<$ty>::default()))
            };
        }
        let (types, values): (Vec<_>, Vec<_>) = each_type!(sample).into_iter().unzip();
        let columns = types.iter().zip(&values).enumerate().flat_map(|(n, (&dtype, value))| {
            [(false, value.clone()), (true, Value::Null(dtype))].map(|(nullable, value)| {
                (format!("{n}{nullable}"), Column::from_values(dtype, [value]).unwrap())
            })
        });
        Samples { query: Table::from_columns(columns).unwrap().query(), types, values }
    }

    fn bind(&self, expr: Expr, grouped: bool) -> Option<ColumnType> {
        let query = match grouped {
            true => self.query.group_by(["0false"]).aggregate([("x", expr)]),
            false => self.query.select([("x", expr)]),
        };
        Some(query.fields().ok()?.last()?.ty)
    }

    /// An argument that the binder takes for its type alone, if there is one.
    fn argument(
        &self,
        builtin: Builtin,
        position: usize,
        ty: usize,
        nullable: bool,
    ) -> Option<Expr> {
        let is_last = position + 1 == builtin.signature().rule.arity();
        let (dtype, value) = (self.types[ty], self.values[ty].clone());
        if dtype == DataType::Null && !nullable {
            return None;
        }
        match builtin {
            Builtin::In | Builtin::NotIn if is_last => {
                let item = if nullable { Value::Null(dtype) } else { value };
                Some(lit(Column::from_values(dtype, [item]).unwrap()))
            }
            _ if is_last && builtin.ends_with_setting() => (!nullable).then(|| lit(value)),
            _ if builtin.row_count_argument() == Some(position) => {
                (!nullable).then(|| if dtype.is_number() { lit(1).cast(dtype) } else { lit(value) })
            }
            _ => Some(col(format!("{ty}{nullable}"))),
        }
    }
}

#[test]
fn every_builtin_types_every_combination_as_the_binder_does() {
    let (types, nulls, samples) = (macro_types(), macro_nulls(), Samples::new());
    let (count, mut accepted) = (samples.types.len(), 0);
    let has_arguments =
        |builtin: &&Builtin| !builtin.takes_no_argument() || **builtin == Builtin::Count;
    for &builtin in Builtin::ALL.iter().filter(has_arguments) {
        let signature = builtin.signature();
        let (arity, class) = (signature.rule.arity(), format!("{:?}", signature.class));
        let digits =
            |n: usize, base: usize| (0..arity as u32).rev().map(move |i| n / base.pow(i) % base);
        let is_scalar = class == "Scalar" || class == "Variadic";
        for (combination, &out) in types[&*format!("{:?}", signature.rule)].iter().enumerate() {
            let tys: Vec<_> = digits(combination, count).collect();
            // A refusal does not depend on nulls, so it is tried once.
            let variants = if out.is_some() { 0 } else { (1 << arity) - 1 }..1 << arity;
            for (variant, grouped) in variants.flat_map(|v| [(v, false), (v, true)]) {
                let mut nullables: Vec<_> = digits(variant, 2).map(|digit| digit == 1).collect();
                nullables[arity - 1] &= out.is_some() || !builtin.ends_with_setting();
                if let Some(count) = builtin.row_count_argument() {
                    nullables[count] &= out.is_some();
                }
                let argument = |i| samples.argument(builtin, i, tys[i], nullables[i]);
                let args: Option<Vec<_>> = (0..arity).map(argument).collect();
                let Some(args) = args.filter(|_| !(grouped && is_scalar)) else { continue };

                let rule = format!("{:?}Nulls", signature.nulls);
                let nullable = nulls[&(rule, nullables.clone(), !grouped)];
                let has_items = grouped && (class == "Collection" || class == "Running");
                let expected = out.map(|out| match has_items {
                    true => (out.list(), false, Some(nullable)),
                    false => (out, nullable, None),
                });
                let bound = samples
                    .bind(unchecked_call(builtin, args), grouped)
                    .map(|ty| (ty.dtype, ty.nullable, has_items.then_some(ty.nullable_items)));
                let tys: Vec<_> = tys.iter().map(|&ty| samples.types[ty]).collect();
                assert_eq!(expected, bound, "{builtin:?} {tys:?} {nullables:?} grouped: {grouped}");
                accepted += usize::from(bound.is_some());
            }
        }
    }
    assert!(accepted > 10_000, "{accepted}");
}

#[test]
fn every_cast_is_taken_as_the_binder_takes_it() {
    struct Cast;
    impl<A: rules::CastsTo<To>, To: Cell> Probe<Cast, (A, To)> {
        const OUT: Option<DataType> = Some(To::SHAPE.column_type().dtype);
    }
    let samples = Samples::new();
    let count = samples.types.len();
    for (pair, out) in answers!(Cast [A B]).into_iter().enumerate() {
        let (from, to) = (pair / count, samples.types[pair % count]);
        if !to.is_atom() {
            continue; // `as` has no name for it.
        }
        let bound = samples.bind(col(format!("{from}true")).cast(to), false);
        let bound = bound.map(|ty| (ty.dtype, ty.nullable));
        assert_eq!(out.map(|out| (out, true)), bound, "{} to {to}", samples.types[from]);
    }
}

#[test]
fn every_assignment_is_taken_as_the_binder_takes_it() {
    struct Assign;
    impl<New: GoesInto<Old, Out: Cell>, Old> Probe<Assign, (New, Old)> {
        const OUT: Option<DataType> = Some(New::Out::SHAPE.column_type().dtype);
    }
    let samples = Samples::new();
    let count = samples.types.len();
    for (pair, out) in answers!(Assign [A B]).into_iter().enumerate() {
        let (new, old) = (pair / count, pair % count);
        if samples.types[old] == DataType::Null {
            continue; // It stands for a column that is not there yet.
        }
        let name = format!("{old}true");
        let update = Update::set([(&*name, col(format!("{new}true")))]).filter(lit(true));
        let bound = samples.query.update(update).select_columns([&*name]).fields().ok();
        let (new, old) = (samples.types[new], samples.types[old]);
        assert_eq!(out, bound.map(|fields| fields[0].ty.dtype), "{new} into {old}");
    }
}

#[derive(Table)]
struct Inputs {
    n: i32,
    s: Sym,
    ts: Timestamp,
    maybe_n: Option<i32>,
    maybe_s: Option<Sym>,
    maybe_ts: Option<Timestamp>,
}

#[test]
fn every_builtin_in_a_query_has_the_binders_type() {
    fn agreeing<S: Record>(query: Query<S>) -> Vec<Sym> {
        let bound = query.fields().unwrap();
        assert_eq!(bound.len(), S::fields().len());
        bound.iter().zip(S::fields()).for_each(|(bound, declared)| assert_eq!(declared, *bound));
        bound.into_iter().map(|field| field.name).collect()
    }
    let (t, mut seen) = (Table::<Inputs>::default(), HashSet::new());
    macro_rules! with_and_without_by {
        ($($outputs:tt)*) => {
            seen.extend(agreeing(rayfall!((select {from: t $($outputs)*}))));
            agreeing(rayfall!((select {from: t by: s $($outputs)*})));
        };
    }
    macro_rules! all_builtins {
        ($n:ident $s:ident $ts:ident) => {
            seen.extend(agreeing(rayfall!((select {from: t
                Add: (+ $n 1) Subtract: (- $n 1) Multiply: (* $n 1) Divide: (/ $n 1)
                FloorDivide: (div $n 1) Remainder: (% $n 1) Xbar: (xbar $n 1) Neg: (neg $n)
                Abs: (abs $n) Floor: (floor $n) Ceil: (ceil $n) Round: (round $n)
                RoundTo: (round $n 2) DivRound: (div-round $n 3 2)
                Signum: (signum $n) Sqrt: (sqrt $n) Log: (log $n) Exp: (exp $n) Sin: (sin $n)
                Cos: (cos $n) Tan: (tan $n) Asin: (asin $n) Acos: (acos $n) Atan: (atan $n)
                Reciprocal: (reciprocal $n) Pow: (pow $n 1) Min2: (min2 $n 1) Max2: (max2 $n 1)
                Eq: (== $n 1) Ne: (!= $n 1) Lt: (< $n 1) Le: (<= $n 1) Gt: (> $n 1) Ge: (>= $n 1)
                Within: (within $n [1 2]) In: (in $n [1]) NotIn: (not-in $n [1]) And: (and $n 1)
                Or: (or $n 1) Not: (not $n) If: (if true $n 1) IsNull: (nil? $n) Fill: (fill $n 1)
                Must: (must $n) Strlen: (strlen $s) Upper: (upper $s) Lower: (lower $s)
                Trim: (trim $s) Substr: (substr $s 1 1) Replace: (replace $s "a" "b")
                StrFind: (str-find $s "a") Like: (like $s "a") Ilike: (ilike $s "a")
                SqlLike: (sql-like $s "a") SqlIlike: (sql-ilike $s "a") Concat: (concat $s "a")
                Year: (yyyy $ts) Month: (mm $ts) Day: (dd $ts) Weekday: (dow $ts)
                DayOfYear: (doy $ts) Hour: (hh $ts) Minute: (minute $ts) Second: (ss $ts)
                Date: (date $ts) Time: (time $ts) Local: (local $ts "UTC") Utc: (utc $ts "UTC")
                Trunc: (trunc 'day $ts) AddMonths: (add-months $ts 1)
            }))));
            with_and_without_by! {
                Count: (count n) CountValid: (count-valid $n) CountDistinct: (count-distinct $n)
                Sum: (sum $n) Prod: (prod $n) Min: (min $n) Max: (max $n) First: (first $n)
                Last: (last $n) Avg: (avg $n) Med: (med $n) Mode: (mode $n) Var: (var $n)
                Stddev: (stddev $n) VarPop: (var_pop $n) StddevPop: (stddev_pop $n) All: (all $n)
                Any: (any $n) Quantile: (quantile $n 1) Percentile: (percentile $n 1)
                Cov: (cov $n 1) SampleCov: (scov $n 1) Corr: (pearson_corr $n 1)
                WeightedSum: (wsum $n 1) WeightedAvg: (wavg $n 1)
            }
            with_and_without_by! {
                Collect: (collect $n) Reverse: (reverse $n) Distinct: (distinct $n) Asc: (asc $n)
                Desc: (desc $n) Top: (top $n 1) Bot: (bot $n 1)
            }
            with_and_without_by! {
                RowNumber: (row-number) Rank: (rank) DenseRank: (dense-rank) Ntile: (ntile 2)
                Lag: (lag $n) Lead: (lead $n 2) Nth: (nth $n 1) Deltas: (deltas $n)
                Ratios: (ratios $n) Differ: (differ $n) Fills: (fills $n) Sums: (sums $n)
                Prds: (prds $n) Avgs: (avgs $n) Mins: (mins $n) Maxs: (maxs $n) Msum: (msum 2 $n)
                Mavg: (mavg 2 $n) Mmin: (mmin 2 $n) Mmax: (mmax 2 $n) Mcount: (mcount 2 $n)
                Mvar: (mvar 2 $n) Mdev: (mdev 2 $n)
            }
        };
    }
    all_builtins!(n s ts);
    all_builtins!(maybe_n maybe_s maybe_ts);
    for builtin in Builtin::ALL {
        assert!(seen.contains(&*format!("{builtin:?}")), "{builtin:?}");
    }
}
