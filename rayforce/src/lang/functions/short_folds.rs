//! Aggregates and running functions of short vectors of numbers with no nulls, by the engine's folds
//! and with no plan. Whatever this declines is left to a plan.

use rayforce_syntax::Builtin::{self, *};
use smallvec::SmallVec;

use crate::data::word::KeyMap;
use crate::data::{Column, DataType, MORSEL, Value};
use crate::kernel::aggregate::{FoldKind, Simple, fold_words};
use crate::kernel::lists;
use crate::kernel::summary::Summary;
use crate::lang::Session;
use crate::runtime::Result;

type Words = SmallVec<[u64; 16]>;

/// Each frame of a moving function is folded afresh, so its vector must be shorter still.
const MOST_FRAMES: usize = 64;

fn short(value: &Value) -> Option<&Column> {
    let is_short = |items: &&Column| (1..=MORSEL).contains(&items.len()) && items.null_count() == 0;
    super::as_vector(value)
        .filter(is_short)
        .filter(|items| items.dtype().is_number() && items.dtype() != DataType::U64)
}

fn words(items: &Column, convert: impl Fn(u64) -> u64) -> Words {
    match items.plain_words() {
        Some(words) => words.iter().map(|&word| convert(word)).collect(),
        None => (0..items.len()).filter_map(|row| items.word(row)).map(convert).collect(),
    }
}

fn floats(items: &Column) -> Words {
    let is_float = items.dtype().is_float();
    words(items, |word| if is_float { word } else { (word as i64 as f64).to_bits() })
}

fn quantile(items: &Column, fraction: f64) -> Result<Option<u64>> {
    let mut keys: SmallVec<[i64; 16]> =
        floats(items).into_iter().map(|word| KeyMap::Float.key(word)).collect();
    Summary::Quantile(fraction).of(
        &crate::runtime::Context::global(),
        &mut keys,
        &mut Default::default(),
    )
}

fn column(dtype: DataType, words: Vec<u64>) -> Result<Value> {
    match dtype {
        DataType::I64 | DataType::F64 => Ok(Column::from_word_vec(dtype, words).into()),
        _ => {
            Column::from_values(dtype, words.into_iter().map(|word| Value::from_word(dtype, word)))
                .map(Value::Vector)
        }
    }
}

/// One aggregate of some items, as a fold of words.
struct Recipe {
    aggregate: Builtin,
    kind: FoldKind,
    input: Words,
    keys: KeyMap,
}

impl Recipe {
    fn new(aggregate: Builtin, items: &Column, result: DataType) -> Option<Recipe> {
        let (from, keys) = (items.dtype(), KeyMap::of(items.dtype()));
        let (kind, input) = match aggregate {
            Sum | Avg if from.is_float() => (FoldKind::Simple(Simple::FloatSum), floats(items)),
            Sum | Avg => (
                FoldKind::Wide { from: DataType::I64, to: result, mean: aggregate == Avg },
                words(items, |word| word),
            ),
            Prod if from.is_float() => (FoldKind::FloatProduct, floats(items)),
            Prod => (FoldKind::IntegerProduct(result), words(items, |word| word)),
            Min => (FoldKind::Simple(Simple::Min), words(items, |word| keys.key(word) as u64)),
            Max => (FoldKind::Simple(Simple::Min), words(items, |word| !keys.key(word) as u64)),
            All | Any if from == DataType::B8 => {
                return Recipe::new(if aggregate == All { Min } else { Max }, items, result);
            }
            _ => (FoldKind::of_moments(aggregate)?, floats(items)),
        };
        Some(Recipe { aggregate, kind, input, keys })
    }

    /// The result's word, from the fold's over `count` items.
    fn finish(&self, word: u64, count: usize) -> u64 {
        match (self.aggregate, self.kind) {
            (Min, _) => self.keys.word(word as i64),
            (Max, _) => self.keys.word(!word as i64),
            (Avg, FoldKind::Simple(_)) => (f64::from_bits(word) / count as f64).to_bits(),
            _ => word,
        }
    }

    fn fold(&self, rows: std::ops::Range<usize>, other: Option<&[u64]>) -> Result<Option<u64>> {
        let input = &self.input[rows];
        Ok(fold_words(self.kind, input, other.unwrap_or(input), None)?
            .map(|word| self.finish(word, input.len())))
    }
}

impl Session {
    pub(super) fn short_fold(&mut self, builtin: Builtin, args: &[Value]) -> Option<Result<Value>> {
        let items = args.iter().find_map(short)?;
        let (len, types) =
            (items.len(), args.iter().map(|arg| short(arg).map_or(arg.dtype(), Column::dtype)));
        let result = builtin
            .signature()
            .rule
            .result(&types.collect::<SmallVec<[_; 2]>>())
            .filter(|_| args.len() == builtin.signature().rule.arity())?;
        let atom = |word: Option<u64>| {
            word.map_or(Value::Null(result), |word| Value::from_word(result, word))
        };
        Some(match (builtin, builtin.running_aggregate(), args) {
            (Med, _, [_]) => quantile(items, 0.5).map(atom),
            (Quantile, _, &[Value::Vector(_), Value::F64(fraction @ 0.0..=1.0)]) => {
                quantile(items, fraction).map(atom)
            }
            (Mode, _, [_]) => {
                let mut rows = Vec::new();
                lists::pick(Mode, 0, &self.small.keys(items)?, &mut rows);
                Ok(items.value(rows[0]))
            }
            (WeightedSum | WeightedAvg, _, [w, x]) => {
                let x = short(x).filter(|x| short(w).is_some() && x.len() == len)?;
                let [w, x] = [items, x].map(|side| floats(side).into_iter().map(f64::from_bits));
                let divisor = if builtin == WeightedAvg { w.clone().sum() } else { 1.0 };
                Ok(Value::F64(w.zip(x).fold(0.0, |total, (w, x)| total + w * x) / divisor))
            }
            (Fills, _, [same]) => Ok(same.clone()),
            (Lag | Lead, _, [Value::Vector(_), Value::I64(1)]) => {
                let shift = if builtin == Lag { usize::MAX } else { 1 };
                Column::from_values(
                    result,
                    (0..len).map(|row| items.get(row.wrapping_add(shift)).unwrap_or(Value::NULL)),
                )
                .map(Value::Vector)
            }
            (Deltas | Ratios, _, [x]) if result == items.dtype() || builtin == Ratios => {
                let operator = if builtin == Deltas { Subtract } else { Divide };
                self.builtin(Lag, args)
                    .and_then(|previous| self.builtin(operator, &[x.clone(), previous]))
            }
            (_, Some(aggregate), [_]) => {
                let (recipe, mut totals) =
                    (Recipe::new(aggregate, items, result)?, Vec::with_capacity(len));
                fold_words(recipe.kind, &recipe.input, &recipe.input, Some(&mut totals)).and_then(
                    |_| {
                        column(
                            result,
                            totals
                                .into_iter()
                                .enumerate()
                                .map(|(row, word)| recipe.finish(word, row + 1))
                                .collect(),
                        )
                    },
                )
            }
            (_, Some(aggregate), &[Value::I64(size @ 1..), _]) if len <= MOST_FRAMES => {
                let recipe = Recipe::new(aggregate, items, result)?;
                let frames = (1..=len).map(|end| {
                    recipe
                        .fold(end.saturating_sub(size as usize)..end, None)
                        .map(Option::unwrap_or_default)
                });
                frames.collect::<Result<_>>().and_then(|words| column(result, words))
            }
            (_, None, [_]) => Recipe::new(builtin, items, result)?.fold(0..len, None).map(atom),
            (Cov | SampleCov | Corr, _, [x, y]) => {
                let y = short(y).filter(|y| short(x).is_some() && y.len() == len)?;
                Recipe::new(builtin, items, result)?.fold(0..len, Some(&floats(y))).map(atom)
            }
            _ => return None,
        })
    }
}
