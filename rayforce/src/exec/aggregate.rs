//! What each aggregate builtin is made of: folds and lists of the rows, then arithmetic on those.

use rayforce_syntax::Builtin;

use super::Run;
use super::flow::{Flow, Mover};
use super::group::{Groups, Part, lists};
use super::keys::{Packer, equality_key, from_order_key, order_key};
use super::lower::{Lowering, settle_setting};
use super::stream::Rows;
use crate::data::word::Bounds;
use crate::data::{DataType, Layout, Scale, Value};
use crate::kernel::aggregate::{FoldKind, Simple};
use crate::kernel::logic;
use crate::kernel::summary::Summary;
use crate::plan::Aggregate;
use crate::runtime::{Context, Result, bail};

/// Up to this many, `top` and `bot` keep their values in the group's state.
const FOLDED_TOP: usize = 8;

type Finish = Box<dyn Fn(&Context, &Groups) -> Result<Flow> + Sync>;

/// The parts that some aggregates need, each listed once, and how to finish each aggregate.
pub(super) struct Recipe {
    pub(super) parts: Vec<Part>,
    finishes: Vec<Finish>,
    numbers: Flow,
    most_rows: usize,
    most_groups: usize,
    /// Whether a group may have no rows.
    may_be_empty: bool,
}

fn result_of(part: usize, dtype: DataType) -> Finish {
    Box::new(move |_, groups| Ok(groups.results[part][0].read_as(dtype)))
}

fn scaled(units: Finish, scale: Scale) -> Finish {
    Box::new(move |ctx, groups| Ok(units(ctx, groups)?.scaled_by(scale)))
}

/// `flow`, or null in the groups where the part `count` is zero.
fn unless_none(flow: Flow, count: Option<usize>, groups: &Groups) -> Flow {
    match count {
        Some(count) => flow.masked_by(&Flow::kernel(
            logic::null_if_zero(),
            &[&groups.results[count][0]],
            DataType::I64,
        )),
        None => flow,
    }
}

impl Recipe {
    pub(super) fn new(
        run: &Run,
        lowering: &mut Lowering,
        rows: &Rows,
        keys: &Packer,
        may_be_empty: bool,
        aggregates: &[Aggregate],
    ) -> Result<Recipe> {
        let most_rows = rows.range.len();
        let mut recipe = Recipe {
            parts: Vec::new(),
            finishes: Vec::new(),
            numbers: rows.numbers(),
            most_rows,
            // The state of one group is laid out even if there are no rows.
            most_groups: keys.domain().unwrap_or(usize::MAX).min(most_rows).max(1),
            may_be_empty,
        };
        for Aggregate { column, builtin, args } in aggregates {
            let args = settle_setting(*builtin, lowering.all(args.iter().copied())?, run)?;
            if matches!(builtin, Builtin::Min | Builtin::Max | Builtin::Top | Builtin::Bot) {
                super::sort::rank_symbols(&run.ctx, &args)?;
            }
            let finish = recipe.aggregate(&run.ctx, *builtin, &args, run.plan[*column].ty.dtype)?;
            recipe.finishes.push(finish);
        }
        Ok(recipe)
    }

    pub(super) fn finish(&self, ctx: &Context, groups: &Groups) -> Result<Vec<Flow>> {
        self.finishes.iter().map(|finish| finish(ctx, groups)).collect()
    }

    pub(super) fn add(&mut self, part: Part) -> usize {
        self.parts.iter().position(|known| known.is(&part)).unwrap_or_else(|| {
            self.parts.push(part);
            self.parts.len() - 1
        })
    }

    fn fold(&mut self, kind: FoldKind, inputs: &[&Flow]) -> usize {
        self.add(Part::Fold(kind, inputs.iter().map(|&input| input.clone()).collect()))
    }

    /// The rows in which `of` is not null; all rows without it.
    fn count(&mut self, of: Option<&Flow>) -> usize {
        self.add(Part::Count(of.filter(|flow| flow.nullable).map(Flow::as_key)))
    }

    /// The count of `x`, if it can be zero.
    fn emptiness(&mut self, x: &Flow) -> Option<usize> {
        (x.nullable || self.may_be_empty).then(|| self.count(Some(x)))
    }

    fn aggregate(
        &mut self,
        ctx: &Context,
        builtin: Builtin,
        args: &[Flow],
        result: DataType,
    ) -> Result<Finish> {
        use Builtin::*;
        let Some(x) = args.first().filter(|_| builtin != Count) else {
            return Ok(result_of(self.count(None), result));
        };
        let float = |index: usize| args[index].cast(DataType::F64);
        let is_text = x.layout == Layout::Bytes;
        let mut single = |kind, inputs: &[&Flow]| result_of(self.fold(kind, inputs), result);
        Ok(match builtin {
            _ if let Some(kind) = FoldKind::of_moments(builtin) => {
                let inputs: Vec<Flow> = (0..args.len()).map(float).collect();
                single(kind, &inputs.iter().collect::<Vec<_>>())
            }
            Prod if result.is_float() => single(FoldKind::FloatProduct, &[x]),
            Prod => single(FoldKind::IntegerProduct(result), &[&x.cast(result)]),
            WeightedSum => self.sum(&Flow::apply(Multiply, &[&float(0), &float(1)]), result),
            WeightedAvg => {
                let products = Flow::apply(Multiply, &[&float(0), &float(1)]);
                let weights = self.sum(&float(0).masked_by(&args[1]), result);
                self.quotient(&products, weights)
            }
            CountValid => result_of(self.count(Some(x)), result),
            CountDistinct => self.count_distinct(ctx, x),
            Sum => self.sum(x, result),
            Avg => self.mean(x, result),
            Min | Max if !is_text => self.extreme(x, builtin == Max),
            All | Any => {
                let least = self.extreme(&x.cast(DataType::B8), builtin == Any);
                Box::new(move |ctx, groups| Ok(least(ctx, groups)?.or_else(builtin == All)))
            }
            First | Last => {
                let (x, row) =
                    (x.clone(), self.extreme(&self.numbers.masked_by(x), builtin == Last));
                Box::new(move |ctx, groups| {
                    Mover::new(ctx, &row(ctx, groups)?, groups.rows.range.len()).apply(&x)
                })
            }
            _ if let Some((summary, keys)) = summary_of(builtin, args, result)? => {
                result_of(self.add(Part::List(Some(summary), keys)), result)
            }
            Top | Bot => match top_count(builtin, &args[1])? {
                count @ 1..=FOLDED_TOP if !is_text => self.least(x, count, builtin == Top, result),
                count => self.pick(builtin, x, count, result),
            },
            _ => self.pick(builtin, x, 0, result),
        })
    }

    /// Whether no total of `x`'s integers can overflow.
    fn sum_fits(&self, x: &Flow) -> bool {
        let Bounds { min, max } = x.bounds();
        let rows = self.most_rows as i64;
        x.dtype != DataType::U64 && min.checked_mul(rows).and(max.checked_mul(rows)).is_some()
    }

    fn sum(&mut self, x: &Flow, result: DataType) -> Finish {
        let x = x.cast(result);
        if let Some((units, scale)) = x.in_units().filter(|(units, _)| self.sum_fits(units)) {
            scaled(self.sum(&units, DataType::I64), scale)
        } else if result.is_float() {
            result_of(self.fold(FoldKind::Simple(Simple::FloatSum), &[&x]), result)
        } else if self.sum_fits(&x) && result != DataType::Time {
            result_of(self.fold(FoldKind::Simple(Simple::IntegerSum), &[&x]), result)
        } else {
            result_of(
                self.fold(FoldKind::Wide { from: result, to: result, mean: false }, &[&x]),
                result,
            )
        }
    }

    fn mean(&mut self, x: &Flow, result: DataType) -> Finish {
        let x = if x.dtype == DataType::B8 { x.cast(DataType::I64) } else { x.clone() };
        if x.dtype.is_float() || (result.is_float() && self.sum_fits(&x)) {
            let count = result_of(self.count(Some(&x)), DataType::I64);
            return self.quotient(&x, count);
        }
        result_of(
            self.fold(FoldKind::Wide { from: x.dtype, to: result, mean: true }, &[&x]),
            result,
        )
    }

    /// The sum of `x` over `divisor`; null if `x` has no values.
    fn quotient(&mut self, x: &Flow, divisor: Finish) -> Finish {
        let total = self.sum(x, if x.dtype.is_float() { DataType::F64 } else { DataType::I64 });
        let count = self.emptiness(x);
        Box::new(move |ctx, groups| {
            let quotient =
                Flow::apply(Builtin::Divide, &[&total(ctx, groups)?, &divisor(ctx, groups)?]);
            Ok(unless_none(quotient, count, groups))
        })
    }

    fn extreme(&mut self, x: &Flow, greatest: bool) -> Finish {
        if let Some((units, scale)) = x.in_units() {
            return scaled(self.extreme(&units, greatest), scale);
        }
        let least = self.fold(FoldKind::Simple(Simple::Min), &[&order_key(x, greatest)]);
        let (x, count) = (x.clone(), self.emptiness(x));
        Box::new(move |_, groups| {
            let key = unless_none(groups.results[least][0].clone(), count, groups);
            Ok(from_order_key(&key, &x, greatest))
        })
    }

    fn count_distinct(&mut self, ctx: &Context, x: &Flow) -> Finish {
        // A bitmap for each group, when all of them together are no larger than the column.
        let packed = Packer::for_equality(ctx, std::slice::from_ref(x));
        let is_small =
            |values: &usize| values.div_ceil(64).saturating_mul(self.most_groups) <= self.most_rows;
        if let Some(values) = packed.domain().filter(is_small) {
            return result_of(
                self.fold(FoldKind::Tally(values), &[&packed.words[0]]),
                DataType::I64,
            );
        }
        let values = self.add(Part::List(Some(Summary::CountDistinct), equality_key(ctx, x)));
        let counts = x.nullable.then(|| [self.count(Some(x)), self.count(None)]);
        Box::new(move |_, groups| {
            let values = &groups.results[values][0];
            let Some([valid, all]) =
                counts.map(|counts| counts.map(|part| &groups.results[part][0]))
            else {
                return Ok(values.clone());
            };
            Ok(Flow::apply(Builtin::Add, &[values, &Flow::apply(Builtin::Lt, &[valid, all])]))
        })
    }

    fn least(&mut self, x: &Flow, count: usize, greatest: bool, result: DataType) -> Finish {
        let keys = self.fold(FoldKind::Least(count), &[&order_key(x, greatest)]);
        let (x, present) = (x.clone(), self.count(Some(x)));
        Box::new(move |ctx, groups| {
            let (offsets, keys) = lists::from_prefixes(
                ctx,
                &groups.rows,
                &groups.results[keys],
                &groups.results[present][0],
            )?;
            let items = from_order_key(&Flow::column(keys), &x, greatest);
            lists::assemble(ctx, offsets, &items, result)
        })
    }

    /// Lists each group's rows, reads `x` there, and picks from the values.
    fn pick(&mut self, builtin: Builtin, x: &Flow, count: usize, result: DataType) -> Finish {
        let is_carried = x.layout == Layout::Words && !x.nullable;
        let listed =
            self.add(Part::List(None, if is_carried { x.clone() } else { self.numbers.clone() }));
        let x = x.clone();
        Box::new(move |ctx, groups| {
            let (offsets, words) = lists::flatten(ctx, &groups.rows, &groups.results[listed][0])?;
            let (len, words) = (words.len(), Flow::column(words));
            let items = if is_carried {
                words.typed_like(&x)
            } else {
                Mover::new(ctx, &words, len).apply(&x)?
            };
            lists::pick(ctx, builtin, count, offsets, &items, result)
        })
    }
}

pub(super) fn top_count(builtin: Builtin, setting: &Flow) -> Result<usize> {
    match setting.as_constant().and_then(Value::as_i64).map(usize::try_from) {
        Some(Ok(count)) => Ok(count),
        _ => bail!(Domain, "`{}` needs a count from 0 to {}", builtin.name(), i64::MAX),
    }
}

/// For a median or a quantile: the summary, and the keys that it is of.
pub(super) fn summary_of(
    builtin: Builtin,
    args: &[Flow],
    result: DataType,
) -> Result<Option<(Summary, Flow)>> {
    Ok(match builtin {
        Builtin::Med if result.is_duration() => Some((Summary::Middle, args[0].clone())),
        Builtin::Med if result.is_decimal() => {
            Some((Summary::DecimalMiddle(args[0].dtype, result), args[0].clone()))
        }
        Builtin::Med | Builtin::Quantile | Builtin::Percentile => Some((
            Summary::Quantile(fraction(builtin, args.get(1))?),
            order_key(&args[0].cast(DataType::F64), false),
        )),
        _ => None,
    })
}

/// The rank that a median, quantile or percentile asks for, from 0 to 1.
fn fraction(builtin: Builtin, setting: Option<&Flow>) -> Result<f64> {
    let Some(setting) = setting else { return Ok(0.5) };
    let whole = if builtin == Builtin::Percentile { 100.0 } else { 1.0 };
    match setting.cast(DataType::F64).as_constant().and_then(Value::as_f64) {
        Some(part) if (0.0..=whole).contains(&part) => Ok(part / whole),
        _ => bail!(Domain, "`{}` needs a number from 0 to {whole}", builtin.name()),
    }
}
