//! Comparisons, and the lesser or greater of two values.

use std::cmp::Ordering;

use bytemuck::Pod;
use rayforce_syntax::Builtin;

use super::exact::{Exact, are_alike};
use super::{Kernel, Operand, Shortcut, logic};
use crate::data::word::{Bounds, Interval, KeyMap};
use crate::data::{DataType, Layout, Mask, Vector, same_bytes};

pub(super) fn kernel(builtin: Builtin, operands: &[Operand]) -> Kernel {
    if let Some((at, interval)) = as_interval(builtin, operands) {
        let kernel = Kernel::new(move |call, out| out.bits = interval.lanes(call.args[at].words()));
        return kernel.with_shortcut(Some(Shortcut::Within(at, [interval].into())));
    }
    // Narrow floats are never NaN, so `<=` is the opposite of `>`.
    let less = |pair, negated| Some(Shortcut::Less { pair, negated });
    of_any(builtin, operands).with_shortcut(match builtin {
        _ if !are_alike(operands[0].dtype, operands[1].dtype)
            || operands[0].dtype == DataType::U64 =>
        {
            None
        }
        Builtin::Lt | Builtin::Ge => less([0, 1], builtin == Builtin::Ge),
        Builtin::Gt | Builtin::Le => less([1, 0], builtin == Builtin::Le),
        _ => None,
    })
}

/// For a comparison of a number with constants: its position, and the values that pass.
fn as_interval(builtin: Builtin, operands: &[Operand]) -> Option<(usize, Interval)> {
    use Builtin::{Eq, Ge, Gt, Le, Lt, Within};
    let at = operands.iter().position(|operand| operand.constant.is_none())?;
    let Operand { dtype, nullable, .. } = operands[at];
    let map = Some(KeyMap::of(dtype))
        .filter(|map| Layout::of(dtype) == Layout::Words && *map != KeyMap::Unsigned)?;
    // Neighbouring floats have neighbouring keys.
    let all = match map {
        KeyMap::Float => {
            Bounds::new(map.key(f64::NEG_INFINITY.to_bits()), map.key(f64::INFINITY.to_bits()))
        }
        _ => Bounds::ANY,
    };
    let key = |index: usize| {
        let constant = operands[index].constant.filter(|_| are_alike(dtype, operands[index].dtype));
        Some(map.key(constant?.word()?))
    };
    let (min, max) = match (builtin, at) {
        (Within, 0) => (key(1)?, key(2)?),
        (Eq, _) if !nullable => (key(1 - at)?, key(1 - at)?),
        (Lt, 0) | (Gt, 1) => (all.min, key(1 - at)?.checked_sub(1)?),
        (Le, 0) | (Ge, 1) => (all.min, key(1 - at)?),
        (Gt, 0) | (Lt, 1) => (key(1 - at)?.checked_add(1)?, all.max),
        (Ge, 0) | (Le, 1) => (key(1 - at)?, all.max),
        _ => return None,
    };
    let interval = match map {
        KeyMap::Float => Interval::Floats([min, max].map(|key| f64::from_bits(map.word(key)))),
        _ => Interval::Integers(Bounds::new(min, max)),
    };
    (all.contains(min) && all.contains(max)).then_some((at, interval))
}

fn of_any(builtin: Builtin, operands: &[Operand]) -> Kernel {
    let between =
        |test, a: usize, b: usize| Comparison::new(test, operands[a].dtype, operands[b].dtype);
    let ordered = |test, a: usize, b: usize| {
        let comparison = between(test, a, b);
        Kernel::new(move |call, out| out.bits = comparison.lanes(call.args[a], call.args[b]))
    };
    match builtin {
        Builtin::Lt => ordered(Test::Less, 0, 1),
        Builtin::Gt => ordered(Test::Less, 1, 0),
        Builtin::Le => ordered(Test::LessOrEqual, 0, 1),
        Builtin::Ge => ordered(Test::LessOrEqual, 1, 0),
        Builtin::Within => {
            let (low, high) = (between(Test::LessOrEqual, 1, 0), between(Test::LessOrEqual, 0, 2));
            Kernel::new(move |call, out| {
                let x = call.args[0];
                out.bits = low.lanes(call.args[1], x) & high.lanes(x, call.args[2]);
            })
        }
        Builtin::Min2 | Builtin::Max2 => extreme(builtin == Builtin::Min2, operands),
        _ => {
            let equality = between(Test::Equal, 0, 1);
            let flip = if builtin == Builtin::Ne { Mask::ALL } else { Mask::NONE };
            let text =
                |at: usize| Some((1 - at, Box::<[u8]>::from(operands[at].constant?.bytes()?)));
            let text = text(0).or_else(|| text(1));
            Kernel::new(move |call, out| {
                let (a, b) = (call.args[0], call.args[1]);
                let equal = match &text {
                    Some((other, text)) => call.args[*other].texts.equal_to(a.len(), text),
                    None => equality.lanes(a, b),
                };
                out.bits = (equal & a.valid & b.valid | !(a.valid | b.valid)) ^ flip;
            })
            .handling_nulls()
        }
    }
}

#[derive(Clone, Copy)]
enum Test {
    Equal,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy)]
struct Comparison {
    test: Test,
    a: DataType,
    b: DataType,
}

impl Comparison {
    fn new(test: Test, a: DataType, b: DataType) -> Comparison {
        Comparison { test, a, b }
    }

    fn lanes(self, a: &Vector<'_>, b: &Vector<'_>) -> Mask {
        let alike = are_alike(self.a, self.b);
        match (Layout::of(self.a), KeyMap::of(self.a), self.test) {
            (Layout::Bytes, _, Test::Equal) => {
                Mask::from_fn(a.len(), |lane| same_bytes(a.texts.get(lane), b.texts.get(lane)))
            }
            (Layout::Bytes, ..) => {
                self.each(a.len(), &|lane| a.texts.get(lane).partial_cmp(b.texts.get(lane)))
            }
            (_, KeyMap::Signed, _) if alike => self.words::<i64>(a.words(), b.words()),
            (_, KeyMap::Unsigned, _) if alike => self.words::<u64>(a.words(), b.words()),
            (_, KeyMap::Float, _) if alike => self.words::<f64>(a.words(), b.words()),
            _ => {
                let (a, b) = (a.words(), b.words());
                self.each(a.len(), &|lane| {
                    Exact::new(self.a, a[lane]).compare(Exact::new(self.b, b[lane]))
                })
            }
        }
    }

    fn words<T: Pod + PartialOrd>(self, a: &[T], b: &[T]) -> Mask {
        match self.test {
            Test::Equal => Mask::of_words(a, b, |a, b| a == b),
            Test::Less => Mask::of_words(a, b, |a, b| a < b),
            Test::LessOrEqual => Mask::of_words(a, b, |a, b| a <= b),
        }
    }

    fn each(self, len: usize, order: &dyn Fn(usize) -> Option<Ordering>) -> Mask {
        Mask::from_fn(len, |lane| {
            order(lane).is_some_and(|order| match self.test {
                Test::Equal => order.is_eq(),
                Test::Less => order.is_lt(),
                Test::LessOrEqual => order.is_le(),
            })
        })
    }
}

/// Follows the sort order, in which NaN is above every number.
fn extreme(least: bool, operands: &[Operand]) -> Kernel {
    let dtype = operands[0].dtype;
    let (layout, map) = (Layout::of(dtype), KeyMap::of(dtype));
    let (low, high) = if least { (0, 1) } else { (1, 0) };
    let bounds = (layout == Layout::Words && map == KeyMap::Signed).then(|| {
        let (a, b) = ((operands[0].bounds)(), (operands[1].bounds)());
        let pick = if least { i64::min } else { i64::max };
        Bounds::new(pick(a.min, b.min), pick(a.max, b.max))
    });
    Kernel::new(move |call, out| {
        let (low, high) = (call.args[low], call.args[high]);
        let first_wins = match (layout, map) {
            (Layout::Bits, _) => !low.bits | high.bits,
            (_, KeyMap::Float) => Mask::of_words(low.words(), high.words(), |a, b| {
                KeyMap::Float.key(a) <= KeyMap::Float.key(b)
            }),
            _ => Comparison::new(Test::LessOrEqual, dtype, dtype).lanes(low, high),
        };
        logic::choose(layout, &first_wins, call.args[0], call.args[1], out);
    })
    .bounded(bounds)
}
