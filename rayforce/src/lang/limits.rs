//! What a host lets one evaluation use.

use std::time::Duration;

use hashbrown::HashSet;
use rayforce_syntax::MAX_DEPTH;

use super::Session;
use super::callable::Callee;
use crate::data::{Column, Value};
use crate::query::Options;
use crate::runtime::{Result, bail};

/// Past any of these, evaluation stops with an error, and the session stays usable.
///
/// ```
/// use std::time::Duration;
/// use rayforce::ErrorKind;
/// use rayforce::lang::{Limits, Session};
///
/// let mut session = Session::new().with_limits(Limits::new().time(Duration::from_millis(20)).memory(64 << 20));
/// assert_eq!(session.eval("(while true 1)").unwrap_err().kind(), ErrorKind::Deadline);
/// assert_eq!(session.eval("(til 100000000)").unwrap_err().kind(), ErrorKind::Memory);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Limits {
    pub(super) time: Option<Duration>,
    memory: Option<usize>,
    pub(super) depth: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits::new()
    }
}

impl Limits {
    /// No limit on time or memory, and calls 10,000 deep.
    pub fn new() -> Limits {
        Limits { time: None, memory: None, depth: 10_000 }
    }

    /// The time for one call of `eval`, `eval_next` or `call`. `try` cannot catch its end.
    pub fn time(self, time: Duration) -> Limits {
        Limits { time: Some(time), ..self }
    }

    /// About the most bytes that the session's values may hold, and that its queries may work in.
    pub fn memory(self, bytes: usize) -> Limits {
        Limits { memory: Some(bytes), ..self }
    }

    /// How many calls of lambdas may be in progress at once.
    pub fn depth(self, calls: usize) -> Limits {
        Limits { depth: calls, ..self }
    }

    pub(super) fn applied_to(self, options: Options) -> Options {
        match self.memory {
            Some(bytes) => {
                options.clone().runtime(&options.context().runtime().with_memory_limit(bytes))
            }
            None => options,
        }
    }
}

/// What an item of a list, or of any value built item by item, is taken to need.
pub(super) const ITEM_BYTES: usize = size_of::<Value>();

impl Session {
    /// Refuses to start on something of this size, if the limit or the machine cannot hold it.
    pub(super) fn reserve(&self, count: usize, each: usize) -> Result<()> {
        const UNCHECKED: usize = 1 << 20;
        let bytes = count.saturating_mul(each);
        if bytes > UNCHECKED {
            if self.limits.memory.is_some_and(|limit| bytes > limit) {
                bail!(Memory, "{count} items would pass the session's memory limit");
            } else if Vec::<u8>::new().try_reserve(bytes).is_err() {
                bail!(Limit, "there is no room for {count} items");
            }
        }
        Ok(())
    }

    /// Checks a value that was just made. `held` are the other values in use, beside the globals.
    #[inline]
    pub(super) fn admit(&mut self, value: &Value, held: &[Value]) -> Result<()> {
        if value.word().is_some() {
            return Ok(());
        }
        if value.nesting() > MAX_DEPTH {
            bail!(Limit, "a value may nest {MAX_DEPTH} deep");
        }
        self.limits.memory.map_or(Ok(()), |limit| self.count_memory(value, held, limit))
    }

    /// Counting everything is slow, so it waits until enough has been made to matter.
    fn count_memory(&mut self, value: &Value, held: &[Value], limit: usize) -> Result<()> {
        self.vm.uncounted_bytes = self.vm.uncounted_bytes.saturating_add(own_bytes(value));
        if self.vm.uncounted_bytes > limit / 8 {
            self.vm.uncounted_bytes = 0;
            let (mut seen, globals) = (HashSet::new(), self.globals.iter().map(|(_, value)| value));
            if total_bytes(globals.chain(held).chain([value]), &mut seen) > limit {
                bail!(Memory, "the session's values would pass the memory limit of {limit} bytes");
            }
        }
        Ok(())
    }
}

fn columns(value: &Value) -> Vec<&Column> {
    match value {
        Value::Vector(items) => vec![items],
        Value::Dict(dict) => vec![dict.keys(), dict.values()],
        Value::Table(table) => table.held().iter().collect(),
        _ => Vec::new(),
    }
}

/// Leaves out the values inside a list.
fn own_bytes(value: &Value) -> usize {
    columns(value)
        .into_iter()
        .map(Column::bytes_held)
        .fold(ITEM_BYTES + value.as_str().map_or(0, str::len), usize::saturating_add)
}

/// Counts what is shared once.
fn total_bytes<'v>(values: impl Iterator<Item = &'v Value>, seen: &mut HashSet<usize>) -> usize {
    let each = values.map(|value| match (value, Callee::of(value)) {
        (Value::Str(text), _) if seen.insert(text.as_ptr().addr()) => text.len(),
        (_, Some(Callee::Closure { captured, .. })) if seen.insert(captured.as_ptr().addr()) => {
            total_bytes(captured.iter(), seen)
        }
        _ => {
            let unseen: Vec<&Column> = columns(value)
                .into_iter()
                .filter(|column| seen.insert(column.identity()))
                .collect();
            unseen
                .into_iter()
                .map(|column| {
                    column.bytes_held().saturating_add(total_bytes(column.mixed_values(), seen))
                })
                .fold(0, usize::saturating_add)
        }
    });
    each.fold(0, usize::saturating_add)
}
