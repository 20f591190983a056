//! Splits rows among partitions.

use crate::data::{Frame, Sym};
use crate::plan::{Expr, Relation, Select, Step};
use crate::query::Options;
use crate::runtime::{Result, bail};
use crate::store::tables::Key;

/// The rows for each value of a column, without that column. Keys ascend, and rows keep their order.
pub(super) fn split(
    options: &Options,
    rows: &Frame,
    name: &Sym,
) -> Result<Vec<(Option<Key>, Frame)>> {
    let position = rows.position(name).expect("the rows have their key");
    let stats = rows.column(position)?.stats();
    if stats.null_count > 0 {
        bail!(Domain, "a null in `{name}` cannot name a partition");
    }
    let by_key = Step::Select(Select { order: vec![Expr::name(name).asc()], ..Select::default() });
    let sorted = if stats.sorted {
        rows
    } else {
        &options.run(&Relation::scan(rows.clone()).then(by_key))?
    };
    let (keys, rest) = (sorted.column(position)?, sorted.without(Some(name))?);
    let (mut parts, mut start) = (Vec::new(), 0);
    while start < keys.len() {
        let (mut low, mut end) = (start, keys.len());
        while end - low > 1 {
            let middle = low.midpoint(end);
            *(if keys.word(middle) == keys.word(start) { &mut low } else { &mut end }) = middle;
        }
        parts.push((Some(Key::of(&keys.value(start))?), rest.rows(start..end)?));
        start = end;
    }
    Ok(parts)
}
