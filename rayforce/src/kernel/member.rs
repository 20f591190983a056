//! `in` and `not-in`, against a set that is known before the query runs.

use hashbrown::HashSet;
use rayforce_syntax::Builtin;

use super::exact::Exact;
use super::{Kernel, Operand, Shortcut};
use crate::data::word::{Bounds, Interval, KeyMap};
use crate::data::{Layout, Mask, Value, Vector};

/// Up to this many integers, a vector comparison for each beats hashing.
const COMPARED: usize = 12;

type Finder = Box<dyn Fn(&Vector<'_>) -> Mask + Send + Sync>;

pub(super) fn kernel(builtin: Builtin, operands: &[Operand]) -> Kernel {
    let items: Vec<Value> = match operands[1].constant {
        Some(Value::Vector(items)) => items.iter().collect(),
        atom => atom.into_iter().cloned().collect(),
    };
    let (dtype, mut shortcut) = (operands[0].dtype, None);
    let find: Finder = if Layout::of(dtype) == Layout::Bytes {
        let set: HashSet<Box<[u8]>> =
            items.iter().filter_map(Value::bytes).map(Box::from).collect();
        Box::new(move |x| Mask::from_fn(x.len(), |lane| set.contains(x.texts.get(lane))))
    } else {
        let map = KeyMap::of(dtype);
        let word = |item: &Value| Exact::new(item.dtype(), item.word()?).word_in(dtype);
        let keys: HashSet<i64> = items.iter().filter_map(word).map(|word| map.key(word)).collect();
        if builtin == Builtin::In
            && !operands[0].nullable
            && map == KeyMap::Signed
            && keys.len() <= COMPARED
        {
            let each = keys.iter().map(|&key| Interval::Integers(Bounds::exactly(key)));
            shortcut = Some(Shortcut::Within(0, each.collect()));
        }
        find_words(map, keys)
    };
    let is_large = items.len() > COMPARED;
    let all_or_none = |on| if on { Mask::ALL } else { Mask::NONE };
    let (nulls, flip) =
        (all_or_none(items.iter().any(Value::is_null)), all_or_none(builtin == Builtin::NotIn));
    Kernel::new(move |call, out| {
        let x = call.args[0];
        out.bits = (find(x) & x.valid | nulls & !x.valid) ^ flip;
    })
    .handling_nulls()
    .costly(is_large)
    .with_shortcut(shortcut)
}

fn find_words(map: KeyMap, keys: HashSet<i64>) -> Finder {
    if map == KeyMap::Signed && keys.len() <= COMPARED {
        let keys: Vec<i64> = keys.into_iter().collect();
        return Box::new(move |x| {
            let equal =
                |&key: &i64| Mask::of_words(x.words(), x.words(), |word: i64, _| word == key);
            keys.iter().map(equal).fold(Mask::NONE, |found, more| found | more)
        });
    }
    Box::new(move |x| {
        let words = x.words();
        Mask::from_fn(words.len(), |lane| keys.contains(&map.key(words[lane])))
    })
}
