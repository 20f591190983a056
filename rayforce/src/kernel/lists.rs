//! Aggregates that pick some of a group's values.

use std::cmp::Reverse;
use std::hash::Hash;

use hashbrown::{HashMap, HashSet};
use rayforce_syntax::Builtin;

/// Appends the positions in `items` that a builtin gives, in its order. `None` is a null, and
/// `count` is the setting of `top` and `bot`. `min`, `max` and `mode` give at most one.
pub(crate) fn pick<K: Ord + Hash + Copy>(
    builtin: Builtin,
    count: usize,
    items: &[Option<K>],
    out: &mut Vec<usize>,
) {
    let (start, all) = (out.len(), 0..items.len());
    let valid = all.clone().filter(|&i| items[i].is_some());
    match builtin {
        Builtin::Reverse => out.extend(all.rev()),
        Builtin::Min => out.extend(valid.min_by_key(|&i| items[i])),
        Builtin::Max => out.extend(valid.min_by_key(|&i| Reverse(items[i]))),
        Builtin::Distinct => {
            let mut seen = HashSet::new();
            out.extend(all.filter(|&i| seen.insert(items[i])));
        }
        Builtin::Mode => {
            let mut tally = HashMap::new();
            valid.for_each(|i| tally.entry(items[i]).or_insert((0_usize, Reverse(i))).0 += 1);
            out.extend(tally.into_values().max().map(|(_, Reverse(first))| first));
        }
        _ => {
            let is_limited = matches!(builtin, Builtin::Top | Builtin::Bot);
            let descending = matches!(builtin, Builtin::Top | Builtin::Desc);
            let order = |&a: &usize, &b: &usize| {
                let by_value = items[a].cmp(&items[b]);
                if descending { by_value.reverse() } else { by_value }.then(a.cmp(&b))
            };
            out.extend(all.filter(|&i| !is_limited || items[i].is_some()));
            if is_limited && count < out.len() - start {
                out[start..].select_nth_unstable_by(count, order);
                out.truncate(start + count);
            }
            out[start..].sort_unstable_by(order);
        }
    }
}
